"""`deduplicate_lines` and `min_documents` by their definitions."""

import json
import re
from collections import Counter

import xxhash
from tokenizers import Tokenizer


def lines_of(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def without_repeated_lines(records):
    """Each long line stays where it first occurs, with documents by group and then by hash."""

    def order(record):
        return record["lang"], xxhash.xxh3_128_intdigest(record["text"].encode()) % 2**64

    seen, result = set(), []
    for record in sorted(records, key=order):
        kept, is_removed = "", False
        for line in lines_of(record["text"]):
            body = re.sub(r"\r?\n", "", line)
            if len(body.encode()) >= 16:
                is_removed = body in seen
            elif max(line) > " ":
                is_removed = False
            kept += "" if is_removed else line
            seen.add(body)
        result += [record | {"text": kept}] * bool(kept)
    return result


def documents_by_token(document, texts):
    """How many of the texts use each token of a tokenizer.json, as `tokenizers` encodes them."""
    tokenizer = Tokenizer.from_str(json.dumps(document))
    encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    return Counter(tokenizer.id_to_token(id) for one in encodings for id in set(one.ids))


def choose_merges(document, texts, wanted, least):
    """The `wanted` merges that `min_documents` keeps of a larger BPE without affixes."""
    candidates = trial = [tuple(merge) for merge in document["model"]["merges"]]
    while True:
        model = document["model"] | {"merges": trial}
        counts = documents_by_token(document | {"model": model}, texts)
        left = list(trial)
        for merge in sorted(trial, key=lambda merge: -len("".join(merge))):
            token = "".join(merge)
            if counts[token] < least and not any(token in other for other in left):
                left.remove(merge)
                counts.update(dict.fromkeys(merge, counts[token]))
        if left == trial and len(trial) <= wanted:
            return trial
        gone = {"".join(merge) for merge in set(trial) - set(left)}
        for merge in candidates:
            if gone & set(merge):
                gone.add("".join(merge))
        candidates = [merge for merge in candidates if "".join(merge) not in gone]
        trial = candidates[:wanted]
