"""The corpus that the tests put in a bucket, and how they recognize a read of it."""

from tests.corpus.files import as_jsonl
from tests.helpers import corpora

RECORDS = corpora.records(60)
TEXTS = sorted(record["text"] for record in RECORDS)
CONTENT = as_jsonl(RECORDS)


def is_download(request):
    return request.verb == "GET" and "Range" in request.headers
