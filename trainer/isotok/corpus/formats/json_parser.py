"""Python's JSON parser, which defines what a record means, with a limit on nesting."""

import json
from typing import Any

from isotok.corpus import limits

TOO_DEEP = f"JSON nested more than {limits.NESTING} levels deep"

# Python refuses integers of very many digits, by a setting that can be as low as 640.
_DECODER = json.JSONDecoder(parse_int=lambda text: int(text) if len(text) < 640 else float(text))


class TooDeep(ValueError):
    """JSON nested past `limits.NESTING`. Python's own limit would vary with the caller's stack."""


def parse_at(text: str, position: int) -> tuple[Any, int]:
    """The value that starts at a position, and where it ends. Raises JSONDecodeError or TooDeep."""
    try:
        value, end = _DECODER.raw_decode(text, position)
    except RecursionError:
        raise TooDeep from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return value, end
        level = [inner for c in containers for inner in (c.values() if type(c) is dict else c)]
    raise TooDeep


def parse_line(line: bytes) -> Any:
    # Files joined by `cat` have a byte order mark at each seam.
    text = line.decode().removeprefix("\ufeff")
    value, end = parse_at(text, len(text) - len(text.lstrip(" \t\r")))
    if text[end:].strip(" \t\r\n"):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def describe(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()
