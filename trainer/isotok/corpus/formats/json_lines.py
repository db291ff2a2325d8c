"""JSON Lines.

Python's parser defines the result, line by line. Native code is tried first, and leaves to Python
each line that is faulty or unusual.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus import limits
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import RecordTooLong, ReusedBuffer, as_lines, end_of_lines, read_chunks
from isotok.corpus.formats.json_parser import TOO_DEEP, TooDeep, describe, parse_line
from isotok.corpus.joining import first_with_several, joined, needs_join
from isotok.corpus.on_error import repaired
from isotok.corpus.range_reader import LINE_END, RangeReader, line_cuts
from isotok.corpus.records import Collector, FieldCheck
from isotok.corpus.shards import Reading

_SURVEY_BYTES = 16 << 10
_BLANK = b" \t\r\n"
_END_OF_FILE_MARK = b"\x1a"

_Texts = tuple[Strings, NDArray[np.int64]]
"""The documents of one group, and the row of each among a chunk's lines."""

cuts = line_cuts


def read(reader: RangeReader) -> Iterator[Batch]:
    whole_file = copy(reader)
    reader.align(LINE_END)
    if reader.start == reader.stop:
        return
    _check_fields(whole_file)
    memory = ReusedBuffer()
    for chunk in reader.chunks():
        lines = as_lines(reader.valid(chunk, in_place_of_line=b"\n"))
        usual = _parse_natively(lines, reader, memory)
        is_left = np.ones(len(lines), np.bool_)
        for _, rows in usual.values():
            is_left[rows] = False
        unusual = _parse_in_python(lines, np.flatnonzero(is_left).tolist(), reader)
        for group in [group for group in unusual if group in usual]:
            usual[group] = _merged(usual[group], unusual.pop(group))
        for group, (texts, _) in [*usual.items(), *unusual.items()]:
            yield Batch(texts, group)


def _parse_natively(lines: Strings, reader: RangeReader, memory: ReusedBuffer) -> dict[str, _Texts]:
    reading = reader.reading
    texts, rows = _strings_at(lines, reading.field, memory, literals=False)
    if reading.join is not None:
        texts, rows = joined(texts, rows, reading.join)
    elif reading.needs_join and (row := first_with_several(rows)) is not None:
        raise needs_join(reader.place(reader.lines + 1 + row), reading)
    if not reading.group_by:
        return {"": (texts, rows)}
    names, named_rows = _strings_at(lines, reading.group_by, ReusedBuffer(), literals=True)
    has_group = np.bincount(named_rows, minlength=len(lines))[rows] == 1
    texts, rows = texts.filter(has_group), rows[has_group]
    codes: dict[bytes, int] = {}
    labels = np.array([codes.setdefault(name, len(codes)) for name in names], np.int64)
    groups = [name.decode() for name in codes]
    labels = labels[named_rows.searchsorted(rows)]
    # One copy serves all groups, of which a chunk may have thousands.
    order = np.argsort(labels, kind="stable")
    texts, rows = texts.take(order), rows[order]
    bounds = pairwise(labels[order].searchsorted(np.arange(len(groups) + 1)).tolist())
    return {
        group: (texts.slice(start, stop), rows[start:stop])
        for group, (start, stop) in zip(groups, bounds, strict=True)
        if start < stop
    }


def _merged(one: _Texts, other: _Texts) -> _Texts:
    """The documents of both, in the order of their lines."""
    rows = np.concatenate([one[1], other[1]])
    order = np.argsort(rows, kind="stable")
    return Strings.concat([one[0], other[0]]).take(order), rows[order]


def _strings_at(lines: Strings, field: str, memory: ReusedBuffer, literals: bool) -> _Texts:
    path, data = Strings.of(field.removesuffix(".").split(".")), memory.take(len(lines.data))
    offsets, rows = _core.json_strings(lines, path, limits.NESTING, literals, data)
    return Strings(offsets, data), rows


def _parse_in_python(lines: Strings, rows: list[int], reader: RangeReader) -> dict[str, _Texts]:
    collector = Collector(reader.reading, reader)
    for row in rows:
        number, line = reader.lines + 1 + row, lines[row]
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
    found = {group: np.array(own) - reader.lines - 1 for group, own in collector.numbers.items()}
    return {batch.group: (batch.documents, found[batch.group]) for batch in collector.drain()}


def _check_fields(reader: RangeReader) -> None:
    """Refuse a field that no record at the start of the file has."""
    check = FieldCheck(reader.path, reader.reading)
    for record in islice(_first_records(reader), limits.RECORDS_WITHOUT_FIELD):
        check.see(record)
        if check.is_satisfied:
            return
    check.finish()


def _first_records(reader: RangeReader) -> Iterator[object]:
    reader.cr_ends_lines = reader.opened.has_cr_lines
    # Faults are not reported here, but by the reader of the range that holds them.
    with suppress(RecordTooLong):
        chunks = read_chunks(reader.fill(), end_of_lines, _SURVEY_BYTES, reader.record_limit)
        for number, lines in enumerate(map(as_lines, chunks)):
            # Python would hold a long record ten times over, in the reader of every range.
            if number == 0 and _is_long_with_fields(lines.slice(0, 1), reader.reading):
                return
            for line in lines:
                try:
                    yield parse_line(repaired(line))
                except ValueError:
                    if reader.reading.on_error == "fail" and line.strip():
                        return


def _is_long_with_fields(line: Strings, reading: Reading) -> bool:
    """Whether a line is long, and native code finds its text and its group."""
    return len(line.content) > _SURVEY_BYTES and all(
        len(_strings_at(line, field, ReusedBuffer(), literals=False)[1])
        for field in filter(None, (reading.field, reading.group_by))
    )
