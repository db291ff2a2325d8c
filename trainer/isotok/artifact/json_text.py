"""JSON as we write it: UTF-8, keys in the order given, and one token or merge to a line."""

import json
from collections.abc import Mapping
from typing import Any

_ROW_BREAK = ",\n      "


def to_json(value: Any) -> bytes:
    return (_indented(value) + "\n").encode()


def tokenizer_json(document: Mapping[str, Any]) -> bytes:
    """As `to_json`, but the long lists go through the C encoder, which cannot indent."""
    model = document["model"]
    tables = [name for name in ("vocab", "merges") if name in model]
    rest = {key: value for key, value in document.items() if key != "model"}
    settings = {key: value for key, value in model.items() if key not in tables}
    opening = _indented(rest | {"model": settings}).removesuffix("\n  }\n}")
    rows = (f',\n    "{name}": {_rows(model[name])}' for name in tables)
    return "".join([opening, *rows, "\n  }\n}\n"]).encode()


def _indented(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)


def _rows(table: Any) -> str:
    """A map of tokens, or a list of pairs whose first item is a token."""
    text = json.dumps(
        table,
        separators=(_ROW_BREAK, ": "),
        ensure_ascii=False,
        allow_nan=False,
        check_circular=False,
    )
    if not table:
        return text
    if text.startswith("["):
        # A line break is never part of a string, so this finds only the middle of each pair.
        text = text.replace(f'"{_ROW_BREAK}', '", ')
    return f"{text[0]}\n      {text[1:-1]}\n    {text[-1]}"
