"""Writes JSON files: UTF-8, with the keys in the order given."""

import json
from collections.abc import Mapping
from typing import Any

_TABLES = ("vocab", "merges")
_ROW_BREAK = ",\n      "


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
        rows = [b"\n      ", _rows(model[name]), b"\n    "] if model[name] else []
        parts += [b',\n    "%s": ' % name.encode(), start, *rows, end]
    return b"".join([*parts, b"\n  }\n}\n"])


def _indented(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False).encode()


def _rows(table: Any) -> bytes:
    """The lines of a mapping of tokens to ids, or of a list of pairs that start with a token.

    `json` breaks the line at every comma, so the breaks inside pairs are then undone. JSON escapes
    the line breaks in strings, so that replacement cannot change a token.
    """
    separators = (_ROW_BREAK, ": ")
    text = json.dumps(
        table, separators=separators, ensure_ascii=False, allow_nan=False, check_circular=False
    )
    return text[1:-1].replace('"' + _ROW_BREAK, '", ').encode()
