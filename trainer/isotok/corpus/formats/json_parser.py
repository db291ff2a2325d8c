"""Python's JSON parser, which defines what a record means, with a limit on nesting."""

import json
from collections.abc import Callable
from typing import Any

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.buffers import Chunk

TOO_DEEP = f"JSON nested more than {limits.NESTING} levels deep"


def _decoder(parse_constant: Callable[[str], Any] = float) -> json.JSONDecoder:
    # Python refuses integers of very many digits, by a setting that can be as low as 640.
    return json.JSONDecoder(
        parse_int=lambda text: int(text) if len(text) < 640 else float(text),
        parse_constant=parse_constant,
    )


_DECODER = _decoder()


class TooDeep(ValueError):
    """Raised at one fixed depth; Python's own limit varies with the caller's stack."""


def parse_at(text: str, position: int, parser: json.JSONDecoder = _DECODER) -> tuple[Any, int]:
    """The value that starts at a position, and where it ends. Raises JSONDecodeError or TooDeep."""
    try:
        value, end = parser.raw_decode(text, position)
    except RecursionError:
        raise TooDeep from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if type(item) in (dict, list)]
        if not containers:
            return value, end
        level = [inner for c in containers for inner in (c.values() if type(c) is dict else c)]
    raise TooDeep


def parse_line(line: bytes, parser: json.JSONDecoder = _DECODER) -> Any:
    # Files joined by `cat` have a byte order mark at each seam.
    text = line.decode().removeprefix("\ufeff")
    value, end = parse_at(text, len(text) - len(text.lstrip(" \t\r")), parser)
    if text[end:].strip(" \t\r\n"):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def parse_long_line(line: Chunk) -> Any:
    """As `parse_line`, or None if the line must be left to it.

    Python would unescape a long string slowly and with the GIL held. So native code unescapes the
    longest one, to bytes, and Python parses the rest with NaN as a placeholder for it.
    """
    start, stop = _core.longest_string(line)
    before, after = line[:start].tobytes(), line[stop:].tobytes()
    if start == stop or b"NaN" in before or b"NaN" in after:
        return None
    if (text := _core.unescape(line[start + 1 : stop - 1])) is None:
        return None
    parser = _decoder(lambda name: text if name == "NaN" else float(name))
    try:
        return parse_line(before + b"NaN" + after, parser)
    except ValueError:
        return None


def describe(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting").lower()
