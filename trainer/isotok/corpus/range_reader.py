"""Moving through the text of one piece of a file, block by block, and knowing the line."""

import re
from collections.abc import Iterator

import numpy as np

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.buffers import (
    Chunk,
    Fill,
    FindEnd,
    RecordTooLong,
    as_chunk,
    as_lines,
    blocks,
    end_of_characters,
    end_of_lines,
    fill_from_chunks,
    with_unix_newlines,
)
from isotok.corpus.input_file import InputFile
from isotok.corpus.on_error import BAD_BYTES, ErrorPolicy, mended
from isotok.corpus.report import ReadReport
from isotok.corpus.shards import FileRange, Reading
from isotok.errors import InputError

LINE_END = re.compile(rb"\n")

_LOOKAHEAD = 2
_COUNTED_BYTES = 4 << 30  # To name a line further into a file than this would take too long.


class RangeReader(ErrorPolicy):
    def __init__(self, content: InputFile, piece: FileRange, reading: Reading, report: ReadReport):
        super().__init__(content.file.path, reading.on_error, report, "line")
        self.content = content
        self.piece = piece
        self.piece_start = piece.start
        self.reading = reading
        self.start, self.stop = content.mark_length, content.file.size
        """The bytes to read. A piece of a split file narrows them to whole records."""
        self.cr_ends_lines = False
        self.lines = 0
        """How many lines have ended before the current block."""
        self._offset = 0

    def align(self, separator: re.Pattern[bytes]) -> None:
        """Own the records that start in the piece. A record starts after a one-byte match."""
        piece = self.piece
        self.cr_ends_lines = self.content.has_cr_lines
        if piece.start:
            self.start = self._record_after(separator, piece.start, piece.stop)
        if self.start < piece.stop:
            self.stop = self._record_after(separator, piece.stop, piece.file.size)
        elif not piece.is_whole:
            self.stop = self.start

    def fill(self) -> Fill:
        fill = self.content.fill(self.start, self.stop)
        if self.cr_ends_lines:
            return fill_from_chunks(map(with_unix_newlines, blocks(fill, end_of_characters)))
        return fill

    def blocks(self, find_end: FindEnd = end_of_lines, bounded: bool = True) -> Iterator[Chunk]:
        """The piece's text, not yet validated."""
        self._offset = self.start
        try:
            for block in blocks(self.fill(), find_end, self.stop - self.start, bounded):
                yield block
                self.lines += _core.count_line_feeds(block)
                self._offset += len(block)
        except RecordTooLong:
            raise InputError(
                f"{self.place(self.lines + 1)}: the record is longer than the limit of "
                f"{limits.RECORD_BYTES:,} bytes. If this is plain text, read it with "
                "`unit: document` and no `on_error: skip`, which has no limit."
            ) from None
        if not self.piece.is_whole:
            self.report.lines[self.path, self.piece_start] = self.lines

    def valid(self, block: Chunk, in_place_of_line: bytes = b"") -> Chunk:
        """The current block as valid UTF-8. To skip, it must be made of whole lines."""
        bad = _core.find_bad_bytes(block)
        if not len(bad):
            return block
        lines = as_lines(block)
        rows = lines.offsets.searchsorted(bad, "right") - 1
        if self.on_error == "fail":
            raise self._bad_byte(self.lines + int(rows[0]) + 1, int(bad[0]), block)
        if self.on_error == "replace":
            self.note("replaced", BAD_BYTES, self.lines + rows + 1)
            return as_chunk(mended(block.tobytes()))
        rows = np.unique(rows)
        self.note("skipped", BAD_BYTES, self.lines + rows + 1)
        texts = list(lines)
        for row in rows.tolist():
            texts[row] = in_place_of_line
        return as_chunk(b"".join(texts))

    def place(self, number: int) -> str:
        if not self.piece.start:
            return super().place(number)
        if self.start > _COUNTED_BYTES:
            return f"{super().place(number)} after byte offset {self.start}"
        before = blocks(self.content.fill(0, self.start), len)
        return super().place(number + sum(map(_core.count_line_feeds, before)))

    def _bad_byte(self, line: int, position: int, block: Chunk) -> InputError:
        problem = f"the text is not valid {self.content.encoding}"
        if self.content.encoding == "utf-8":
            within = " once decompressed" if self.content.codec else ""
            offset = f"byte offset {self._offset + position}{within}"
            problem = f"0x{block[position]:02X} at {offset} is not valid UTF-8"
        return InputError(
            f"{self.place(line)}: {problem}. Set `encoding` to the one that the file was saved "
            "in (such as cp1252), or `on_error` to `skip` or `replace`."
        )

    def _record_after(self, separator: re.Pattern[bytes], start: int, stop: int) -> int:
        """Where the first record starts in [start, stop), or else `stop`."""
        position, window = start - 1, 4096
        while position + 1 < stop:
            match = separator.search(self.content.read_at(position, window + _LOOKAHEAD))
            if match and match.start() < window:
                return min(position + match.end(), stop)
            position, window = position + window, min(2 * window, 1 << 20)
        return stop
