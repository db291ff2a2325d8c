"""Writes JSON files: UTF-8, with the keys in the order given."""

import json
from collections.abc import Mapping
from typing import Any

from isotok import _core

_TABLES = ("vocab", "merges")
ROW_BREAK = ",\n      "


def to_json(value: Any) -> bytes:
    return _indented(value) + b"\n"


def tokenizer_json(document: Mapping[str, Any]) -> bytes:
    """The bytes of `tokenizer.json`: indented JSON, with one token or merge to a line."""
    model = document["model"]
    rest = {key: value for key, value in document.items() if key != "model"}
    settings = {key: value for key, value in model.items() if key not in _TABLES}
    parts = [_indented(rest | {"model": settings}).removesuffix(b"\n  }\n}")]
    for name in filter(model.__contains__, _TABLES):
        start, end = (b"{", b"}") if isinstance(model[name], dict) else (b"[", b"]")
        rows = [b"\n      ", _rows(name, model[name]), b"\n    "] if model[name] else []
        parts += [b',\n    "%s": ' % name.encode(), start, *rows, end]
    return b"".join([*parts, b"\n  }\n}\n"])


def _indented(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode()


def _rows(name: str, table: Any) -> bytes:
    """The lines of the merges, of a mapping of tokens to ids, or of Unigram's tokens and scores."""
    if name == "merges":
        return _core.merge_rows(list(table), ROW_BREAK)
    if isinstance(table, dict):
        return _core.vocab_rows(table, ROW_BREAK)
    # `json` writes the floats. It breaks the line at every comma, so the breaks inside pairs are
    # undone. That cannot change a token, since a line break in a string is escaped.
    text = json.dumps(table, separators=(ROW_BREAK, ": "), ensure_ascii=False, allow_nan=False)
    return text[1:-1].replace('"' + ROW_BREAK, '", ').encode()
