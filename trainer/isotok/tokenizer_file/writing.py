"""JSON as we write it: UTF-8, keys in the order given, and one token or merge to a line."""

import json
from collections.abc import Mapping
from typing import Any

import pydantic_core

_ROW_BREAK = b",\n      "


def to_json(value: Any) -> bytes:
    return _indented(value) + b"\n"


def tokenizer_json(document: Mapping[str, Any]) -> bytes:
    """As `to_json`, but the long tables go through native encoders.

    A line break is never part of a string, so replacing text that holds one moves only layout.
    """
    model = document["model"]
    is_map = isinstance(model["vocab"], dict)
    writers = {"vocab": _id_rows if is_map else _score_rows, "merges": _merge_rows}
    rest = {key: value for key, value in document.items() if key != "model"}
    settings = {key: value for key, value in model.items() if key not in writers}
    parts = [_indented(rest | {"model": settings}).removesuffix(b"\n  }\n}")]
    for name in filter(model.__contains__, writers):
        start, end = (b"{", b"}") if isinstance(model[name], dict) else (b"[", b"]")
        rows = [b"\n      ", writers[name](model[name]), b"\n    "] if model[name] else []
        parts += [b',\n    "%s": ' % name.encode(), start, *rows, end]
    return b"".join([*parts, b"\n  }\n}\n"])


def _indented(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode()


def _id_rows(ids: Any) -> bytes:
    return pydantic_core.to_json(ids, indent=6)[1:-1].strip()


def _merge_rows(merges: Any) -> bytes:
    cells = pydantic_core.to_json(merges, indent=0)[1:-1].strip()
    rows = cells.replace(b'",\n"', b'", "').replace(b"\n],\n[\n", b"]" + _ROW_BREAK + b"[")
    return b"[%s]" % rows[2:-2]


def _score_rows(scores: Any) -> bytes:
    """Python's own encoder, so that no library's release can change how floats are written."""
    separators = (_ROW_BREAK.decode(), ": ")
    text = json.dumps(scores, separators=separators, ensure_ascii=False, allow_nan=False)
    return text[1:-1].encode().replace(b'"' + _ROW_BREAK, b'", ')
