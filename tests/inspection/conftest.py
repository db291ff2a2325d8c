import pytest

from tests.helpers import corpora


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    """The records of docs.jsonl, in a new working folder."""
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("docs.jsonl", rows := corpora.records(60))
    return rows
