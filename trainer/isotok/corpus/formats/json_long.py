"""A line of JSON that is mostly one string, which Python would unescape with the GIL held."""

from typing import Any

from isotok import _core
from isotok.corpus.buffers import Chunk
from isotok.corpus.formats.json_parser import decoder, parse_line

_STAND_IN = "NaN"


def parse_long_line(line: Chunk) -> Any:
    """As `parse_line`, with the longest string as bytes. None leaves the line to `parse_line`."""
    start, stop = _core.longest_string(line)
    before, after = line[:start].tobytes(), line[stop:].tobytes()
    stand_in = _STAND_IN.encode()
    if start == stop or stand_in in before or stand_in in after:
        return None
    if (text := _core.unescape(line[start + 1 : stop - 1])) is None:
        return None
    parser = decoder(lambda name: text if name == _STAND_IN else float(name))
    try:
        return parse_line(before + stand_in + after, parser)
    except ValueError:
        return None
