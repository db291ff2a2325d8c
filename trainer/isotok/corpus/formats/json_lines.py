"""JSON Lines.

Python's parser defines the result, line by line. Arrow's is several times as fast, so a block goes
to it first, and to Python only if Arrow objects or might be too lenient. The same holds for the
shortcut that lines too long for Arrow take. Hence it cannot matter which lines share a block.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

import numpy as np

from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import Chunk, RecordTooLong, as_lines, blocks, end_of_lines
from isotok.corpus.formats.json_long import parse_long_line
from isotok.corpus.formats.json_parser import TOO_DEEP, TooDeep, describe, parse_line
from isotok.corpus.formats.request import Request
from isotok.corpus.on_error import mended
from isotok.corpus.python_records import Collector, FieldCheck, values_at
from isotok.corpus.range_reader import LINE_END, RangeReader
from isotok.strings import Strings

_SURVEY_BYTES = 16 << 10
_WORTH_ARROW = 32 << 10  # A call takes it about as long as this many bytes take Python.
_LONGEST_FOR_ARROW = 10**6
_BLANK = b" \t\r\n"
_END_OF_FILE_MARK = b"\x1a"


def read(request: Request) -> Iterator[Batch]:
    cursor = request.cursor()
    cursor.align(LINE_END)
    if cursor.start == cursor.stop:
        return
    example, fast = _survey(request), None
    for first, lines in _runs(cursor):
        batches = None
        if len(lines) == 1 and len(lines.data) > _LONGEST_FOR_ARROW:
            batches = _parse_long(lines.data, first, cursor)
        elif len(lines.data) >= _WORTH_ARROW:
            from isotok.corpus.formats.json_arrow import ArrowParser

            fast = fast or ArrowParser(cursor, example)
            batches = fast.parse(lines, first)
        yield from batches or _parse_each(lines, first, cursor)


def _runs(cursor: RangeReader) -> Iterator[tuple[int, Strings]]:
    """Runs of lines with the number of the first. A line too long for Arrow is a run of its own."""
    for block in cursor.blocks():
        lines = as_lines(cursor.valid(block, in_place_of_line=b"\n"))
        long = np.flatnonzero(lines.lengths > _LONGEST_FOR_ARROW).tolist()
        for start, stop in pairwise(sorted({0, *long, *(row + 1 for row in long), len(lines)})):
            run = lines.slice(start, stop)
            yield cursor.lines + 1 + start, Strings(run.offsets - run.offsets[0], run.content)


def _parse_long(line: Chunk, number: int, cursor: RangeReader) -> Iterator[Batch] | None:
    if (record := parse_long_line(line)) is None:
        return None
    collector = Collector(cursor.reading, cursor)
    collector.add(record, number)
    return collector.drain()


def _parse_each(lines: Strings, first: int, cursor: RangeReader) -> Iterator[Batch]:
    collector = Collector(cursor.reading, cursor)
    for number, line in enumerate(lines, first):
        if not line.removeprefix("\ufeff".encode()).strip(_BLANK + _END_OF_FILE_MARK):
            continue
        try:
            record = parse_line(line.rstrip(_BLANK))
        except TooDeep:
            cursor.reject(number, TOO_DEEP)
        except json.JSONDecodeError as error:
            cut = "" if line.endswith(b"\n") else "; the file may be cut short"
            detail = f"{describe(error)}, column {error.pos + 1}{cut}"
            cursor.reject(number, "a line that is not valid JSON", detail)
        else:
            collector.add(record, number)
    return collector.drain()


def _survey(request: Request) -> object:
    """Check the fields against the start of the file, and give a record that shows their shape."""
    reading = request.reading
    check = FieldCheck(request.piece.file.path, reading)
    example = None
    for record in islice(_first_records(request), limits.RECORDS_WITHOUT_FIELD):
        check.see(record)
        if any(isinstance(value, str) for value in values_at(record, reading.field)):
            example = record
        if check.is_satisfied and (example is not None or not isinstance(record, dict)):
            break
    check.finish()
    return example


def _first_records(request: Request) -> Iterator[object]:
    cursor = request.cursor()
    cursor.cr_ends_lines = request.content.has_cr_lines
    # Faults are left to the pieces that own them.
    with suppress(RecordTooLong):
        for block in blocks(cursor.fill(), end_of_lines, _SURVEY_BYTES):
            for line in as_lines(block):
                try:
                    yield parse_line(mended(line))
                except ValueError:
                    if request.reading.on_error == "fail" and line.strip():
                        return
