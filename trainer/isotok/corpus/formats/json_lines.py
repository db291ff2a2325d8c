"""JSON Lines.

Python's parser defines the result, line by line. Arrow's is several times as fast, so a block goes
to it first, and to Python only if Arrow objects (as to any line above 1 MB) or might be too
lenient. Hence it cannot matter which lines share a block.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.blocks import RecordTooLong, as_lines, blocks, end_of_lines
from isotok.corpus.cursor import LINE_END, Cursor
from isotok.corpus.faults import mended
from isotok.corpus.formats.json_values import TOO_DEEP, TooDeep, describe, parse_line
from isotok.corpus.formats.request import Request
from isotok.corpus.records import Collector, FieldCheck, values_at
from isotok.strings import Strings

_SURVEY_BYTES = 16 << 10
_WORTH_ARROW = 32 << 10  # A call takes it about as long as this many bytes take Python.
_BLANK = b" \t\r\n"
_END_OF_FILE_MARK = b"\x1a"


def read(request: Request) -> Iterator[Batch]:
    cursor = request.cursor()
    cursor.align(LINE_END)
    if cursor.start == cursor.stop:
        return
    example, fast = _survey(request), None
    for block in cursor.blocks():
        lines = as_lines(cursor.valid(block, in_place_of_line=b"\n"))
        if len(block) < _WORTH_ARROW:
            yield from _parse_each(lines, cursor)
            continue
        if fast is None:
            from isotok.corpus.formats.json_arrow import ArrowParser

            fast = ArrowParser(cursor, example)
        yield from fast.parse(lines) or _parse_each(lines, cursor)


def _parse_each(lines: Strings, cursor: Cursor) -> Iterator[Batch]:
    collector = Collector(cursor.reading, cursor)
    for number, line in enumerate(lines, cursor.lines + 1):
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
