"""Refuses plain text whose documents end with a spelled token, which `tokenize` would not see."""

import re
from collections.abc import Iterator

from isotok import _core
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import as_chunk
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError

# These are compiled when first used, since only `tokenize` needs them.
_ON_ITS_OWN_LINE = (
    rb"(?i)\n(<\|?(?:end_?of_?(?:text|doc\w{0,9})|eo[sdt])\|?>|</s>|\[eos\])(?=\r?\n)"
)
# In the middle of a line, the text is more likely to be about the token.
_AT_A_LINE_EDGE = rb"(<\|endoftext\|>)(?:(?<=\n.{13})|(?=[ \t]{0,9}\r?\n))"
_LONGEST_MATCH = 32


def checked(batches: Iterator[Batch], reader: RangeReader) -> Iterator[Batch]:
    """Yield the parts of a file that is one document, and search each for an end token."""
    tail, line = b"\n", 0
    for batch in batches:
        text = b"".join([tail, *batch.documents])
        refuse(text, line, reader)
        tail = text[-_LONGEST_MATCH:]
        line += _core.count_line_feeds(as_chunk(text)[: len(text) - len(tail)])
        yield batch
    refuse(tail + b"\n", line, reader)


def refuse(text: bytes, first_line: int, reader: RangeReader) -> None:
    """Raise InputError if the text has an end token that is not a line of the `separator`."""
    separator = reader.reading.separator
    whole = list(re.finditer(_ON_ITS_OWN_LINE, text))
    others = (match for match in whole if match[1].decode() != separator)
    starts = {match.start(1) for match in whole}
    shared = (match for match in re.finditer(_AT_A_LINE_EDGE, text) if match.start() not in starts)
    if found := list(filter(None, (next(others, None), next(shared, None)))):
        match = min(found, key=lambda match: match.start(1))
        place = reader.place(first_line + text.count(b"\n", 0, match.start(1)))
        token, is_whole = match[1].decode(), match.start(1) in starts
        raise InputError(
            f"{place} {'is' if is_whole else 'holds'} {token}, which would be encoded as plain "
            f"text. If it ends documents, {'' if is_whole else 'put it on a line of its own and '}"
            f'set `separator: "{token}"`. If it is text, set `unit: document`.'
        )
