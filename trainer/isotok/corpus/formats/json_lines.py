"""JSON Lines.

Python's parser defines the result, line by line. Two faster parsers are tried first: Arrow's for a
run of lines, and native code for one very long line. Each declines whatever it might read in
another way than Python, so the result does not depend on which lines share a chunk.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import islice, pairwise

import numpy as np

from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import Chunk, RecordTooLong, as_lines, end_of_lines, read_chunks
from isotok.corpus.formats.json_parser import (
    TOO_DEEP,
    TooDeep,
    describe,
    parse_line,
    parse_long_line,
)
from isotok.corpus.on_error import mended
from isotok.corpus.python_records import Collector, FieldCheck, values_at
from isotok.corpus.range_reader import LINE_END, RangeReader, line_cuts
from isotok.strings import Strings

_SURVEY_BYTES = 16 << 10
_WORTH_ARROW = 32 << 10  # For fewer bytes, Python is done before Arrow has started.
_LONGEST_FOR_ARROW = 10**6
_BLANK = b" \t\r\n"
_END_OF_FILE_MARK = b"\x1a"

cuts = line_cuts


def read(reader: RangeReader) -> Iterator[Batch]:
    whole_file = copy(reader)
    reader.align(LINE_END)
    if reader.start == reader.stop:
        return
    example, fast = _survey(whole_file), None
    for first, lines in _runs(reader):
        batches = None
        if len(lines) == 1 and len(lines.data) > _LONGEST_FOR_ARROW:
            batches = _parse_long(lines.data, first, reader)
        elif len(lines.data) >= _WORTH_ARROW:
            from isotok.corpus.formats.json_arrow import ArrowParser

            fast = fast or ArrowParser(reader, example)
            batches = fast.parse(lines, first)
        yield from batches or _parse_each(lines, first, reader)


def _runs(reader: RangeReader) -> Iterator[tuple[int, Strings]]:
    """Runs of lines with the number of the first. A line too long for Arrow is a run of its own."""
    for chunk in reader.chunks():
        lines = as_lines(reader.valid(chunk, in_place_of_line=b"\n"))
        long = np.flatnonzero(lines.lengths > _LONGEST_FOR_ARROW).tolist()
        for start, stop in pairwise(sorted({0, *long, *(row + 1 for row in long), len(lines)})):
            run = lines.slice(start, stop)
            yield reader.lines + 1 + start, Strings(run.offsets - run.offsets[0], run.content)


def _parse_long(line: Chunk, number: int, reader: RangeReader) -> Iterator[Batch] | None:
    if (record := parse_long_line(line)) is None:
        return None
    collector = Collector(reader.reading, reader)
    collector.add(record, number)
    return collector.drain()


def _parse_each(lines: Strings, first: int, reader: RangeReader) -> Iterator[Batch]:
    collector = Collector(reader.reading, reader)
    for number, line in enumerate(lines, first):
        if not line.removeprefix("\ufeff".encode()).strip(_BLANK + _END_OF_FILE_MARK):
            continue
        try:
            record = parse_line(line.rstrip(_BLANK))
        except TooDeep:
            reader.reject(number, TOO_DEEP)
        except json.JSONDecodeError as error:
            cut = "" if line.endswith(b"\n") else "; the file may be cut short"
            detail = f"{describe(error)}, column {error.pos + 1}{cut}"
            remedy = "Fix it (if records span lines, set `format: json`)"
            reader.reject(number, "a line that is not valid JSON", detail, remedy)
        else:
            collector.add(record, number)
    return collector.drain()


def _survey(reader: RangeReader) -> object:
    """Check the fields against the start of the file, and give a record that shows their shape."""
    reading = reader.reading
    check = FieldCheck(reader.path, reading)
    example = None
    for record in islice(_first_records(reader), limits.RECORDS_WITHOUT_FIELD):
        check.see(record)
        if any(isinstance(value, str) for value in values_at(record, reading.field)):
            example = record
        if check.is_satisfied and (example is not None or not isinstance(record, dict)):
            break
    check.finish()
    return example


def _first_records(reader: RangeReader) -> Iterator[object]:
    reader.cr_ends_lines = reader.opened.has_cr_lines
    # Faults are not reported here, but by the range that they are in.
    with suppress(RecordTooLong):
        for chunk in read_chunks(reader.fill(), end_of_lines, _SURVEY_BYTES):
            for line in as_lines(chunk):
                try:
                    yield parse_line(mended(line))
                except ValueError:
                    if reader.reading.on_error == "fail" and line.strip():
                        return
