"""Reads one range of an open file as chunks of text, for the reader of the file's format."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from isotok import _core
from isotok.common.formatting import quantity
from isotok.corpus import limits
from isotok.corpus.batches import BATCH_BYTES
from isotok.corpus.buffers import (
    Chunk,
    Fill,
    FindEnd,
    RecordTooLong,
    as_chunk,
    as_lines,
    end_of_characters,
    end_of_lines,
    fill_from_chunks,
    read_chunks,
    with_unix_newlines,
)
from isotok.corpus.document_filter import Filter
from isotok.corpus.input_file import InputFile
from isotok.corpus.on_error import BAD_BYTES, ErrorPolicy, repaired
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import FileRange, Reading
from isotok.errors import InputError
from isotok.text import ReadingPipeline

LINE_END = re.compile(rb"\n")

_LOOKAHEAD = 4096  # More than any separator of records looks ahead.
_COUNTED_BYTES = 4 << 30  # To name a line further into a file than this would take too long.


class RangeReader(ErrorPolicy):
    """Gives the text of a range in chunks, and counts lines so that faults can be placed."""

    def __init__(
        self,
        opened: InputFile,
        span: FileRange,
        reading: Reading,
        report: ReadReport,
        pipeline: ReadingPipeline,
        chosen: Filter | None,
    ) -> None:
        super().__init__(opened.file.path, reading.on_error, report, "line")
        self.opened = opened
        self.span = span
        self.range_start = span.start
        self.reading = reading
        self.pipeline = pipeline
        self.filter = chosen
        """The filter that the documents will pass. If there is one, no document may be cut."""
        self.most_held = reading.memory and max(reading.memory // limits.RECORD_COPIES, BATCH_BYTES)
        """The most text that the memory budget lets this reader hold at once, if there is one."""
        self.record_limit = min(limits.RECORD_BYTES, self.most_held or limits.RECORD_BYTES)
        self.start, self.stop = opened.mark_length, opened.file.size
        """The bytes to read. For a part of a file, `align` moves them to record boundaries."""
        self.cr_ends_lines = False
        self.lines = 0
        """How many lines have ended before the current chunk."""
        self._offset = 0

    def by_row(self) -> ErrorPolicy:
        """The policy for a format that places faults by row and not by line."""
        return ErrorPolicy(self.path, self.on_error, self.report)

    def align(self, separator: re.Pattern[bytes]) -> None:
        """Read only the records that start in the range, each after a one-byte `separator`."""
        span = self.span
        self.cr_ends_lines = self.opened.has_cr_lines
        if span.start:
            self.start = self._record_after(separator, span.start, span.stop)
        if self.start < span.stop:
            self.stop = self._record_after(separator, span.stop, span.file.size)
        elif not span.is_whole:
            self.stop = self.start

    def fill(self) -> Fill:
        fill = self.opened.fill(self.start, self.stop)
        if self.cr_ends_lines:
            return fill_from_chunks(map(with_unix_newlines, read_chunks(fill, end_of_characters)))
        return fill

    def chunks(self, find_end: FindEnd = end_of_lines, bounded: bool = True) -> Iterator[Chunk]:
        """The range's text, not yet validated."""
        self._offset = self.start
        limit = self.record_limit if bounded else self.most_held
        try:
            for chunk in read_chunks(self.fill(), find_end, self.stop - self.start, limit):
                yield chunk
                self.lines += _core.count_line_feeds(chunk)
                self._offset += len(chunk)
        except RecordTooLong:
            raise (self.too_long if bounded else self.over_budget)(self.lines + 1) from None
        if not self.span.is_whole:
            self.report.lines[self.path, self.range_start] = self.lines

    def valid(self, chunk: Chunk, in_place_of_line: bytes = b"") -> Chunk:
        """The current chunk as valid UTF-8.

        With `on_error: skip` the chunk must hold whole lines, and each bad line becomes
        `in_place_of_line`.
        """
        bad = _core.find_bad_bytes(chunk)
        if not len(bad):
            return chunk
        lines = as_lines(chunk)
        rows = lines.offsets.searchsorted(bad, "right") - 1
        if self.on_error == "fail":
            raise self._bad_byte(self.lines + int(rows[0]) + 1, int(bad[0]), chunk)
        if self.on_error == "replace":
            self.note("replaced", BAD_BYTES, self.lines + rows + 1)
            return as_chunk(repaired(chunk.tobytes()))
        rows = np.unique(rows)
        self.note("skipped", BAD_BYTES, self.lines + rows + 1)
        texts = list(lines)
        for row in rows.tolist():
            texts[row] = in_place_of_line
        return as_chunk(b"".join(texts))

    def place(self, number: int) -> str:
        """The file and line for an error. `number` counts from the range's start."""
        if not self.span.start:
            return super().place(number)
        if self.start > _COUNTED_BYTES:
            return f"{super().place(number)} after byte offset {self.start}"
        before = read_chunks(self.opened.fill(0, self.start), len)
        return super().place(number + sum(map(_core.count_line_feeds, before)))

    def over_budget(self, line: int) -> InputError:
        return InputError(
            f"{self.place(line)}: more than {quantity(self.most_held or 0, 'B')} of text must be "
            f"held in one piece. The limit is 1/{limits.RECORD_COPIES} of the memory that "
            "`run.memory` leaves for text. Raise `run.memory`, or divide the text."
        )

    def too_long(self, line: int, advice: str = "") -> InputError:
        if self.record_limit < limits.RECORD_BYTES:
            return self.over_budget(line)
        return InputError(
            f"{self.place(line)}: the record is longer than the limit of {limits.RECORD_BYTES:,} "
            f"bytes. {advice}One text of any size can be read from a plain text file of its own, "
            "with `unit: document` and no `on_error: skip`."
        )

    def _bad_byte(self, line: int, position: int, chunk: Chunk) -> InputError:
        problem = f"the text is not valid {self.opened.encoding}"
        if self.opened.encoding == "utf-8":
            within = " once decompressed" if self.opened.codec else ""
            offset = f"byte offset {self._offset + position}{within}"
            problem = f"0x{chunk[position]:02X} at {offset} is not valid UTF-8"
        return InputError(
            f"{self.place(line)}: {problem}. Set `encoding` to the one that the file was saved "
            "in (such as cp1252), or `on_error` to `skip` or `replace`."
        )

    def _record_after(self, separator: re.Pattern[bytes], start: int, stop: int) -> int:
        """Where the first record starts in [start, stop), or else `stop`."""
        position, window = start - 1, 4096
        while position + 1 < stop:
            match = separator.search(self.opened.read_at(position, window + _LOOKAHEAD))
            if match and match.start() < window:
                return min(position + match.end(), stop)
            position, window = position + window, min(2 * window, 1 << 20)
        return stop


def line_cuts(opened: InputFile, size: int) -> Sequence[int]:
    """Offsets that cut a file of lines into ranges. `align` later moves each to a line start."""
    if not opened.is_plain or opened.has_cr_lines:
        return []
    step = max(size, 4)  # No cut falls inside a byte order mark.
    return range(step, opened.file.size, step)
