"""CSV and TSV.

Python's `csv` module defines the result, and gives the line of each bad row. Arrow is much faster,
but it guesses at a stray quote and can take the rest of a file for one cell. So Arrow parses only
the chunks in which every quote is in its proper place.
"""

import csv
from codecs import BOM_UTF8
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.arrow_columns import Columns
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import as_chunk
from isotok.corpus.formats.csv_header import Header, find_header
from isotok.corpus.formats.csv_quotes import Quotes, enclose_cells, starts_a_cell_with_quote
from isotok.corpus.on_error import repaired
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.records import Collector, refuse_counts

_BLANK = " \t\x1a"


def read(reader: RangeReader) -> Iterator[Batch]:
    reader.cr_ends_lines = reader.opened.has_cr_lines
    head = reader.opened.head.replace(b"\r", b"\n") if reader.cr_ends_lines else reader.opened.head
    if not head.strip():
        return
    name = reader.reading.format_of(reader.path)
    header = find_header(head, reader.path, reader.reading, is_tsv=name == "tsv")
    refuse_counts(reader.path, header.names, reader.reading, name)
    reader.note("skipped", "a line above the header", header.titles)
    top = repaired(head[: header.end]) if reader.on_error == "replace" else head[: header.end]
    parser = _Parser(header, reader, first_line=top.count(b"\n") + 1)
    text, start, unfinished = b"", len(top), 0
    for chunk in reader.chunks():
        # A row may span lines, so bad bytes can be skipped only once the rows are known.
        valid = chunk if reader.on_error == "skip" else reader.valid(chunk)
        text, start = text + valid[start:].data, max(0, start - len(valid))
        # Waiting for the text to double keeps the parsing of a very long row linear.
        if len(text) > min(2 * unfinished, reader.record_limit):
            batches, text = parser.parse(text, is_last=False)
            yield from batches
            if (unfinished := len(text)) > reader.record_limit:
                raise reader.too_long(parser.line)
    if text:
        yield from parser.parse(text, is_last=True)[0]


class _Parser:
    """Parses the rows below a header, a chunk of whole lines at a time."""

    def __init__(self, header: Header, reader: RangeReader, first_line: int) -> None:
        self.line = first_line
        """The line on which the next row starts."""
        self._header = header
        self._reader = reader
        self._quotes = Quotes(header, reader)
        schema = pa.schema((name, pa.binary()) for name in header.columns)
        self._columns = Columns(schema, reader.reading, reader)

    def parse(self, text: bytes, is_last: bool) -> tuple[list[Batch], bytes]:
        """The documents of the whole rows, and the text of a last row that is unfinished."""
        batches, rest = self._parse(text, is_last)
        if self._quotes.are_in_doubt and b'"' in text:
            self._quotes.refuse_mixed(text[: len(text) - len(rest)])
        return batches, rest

    def _parse(self, text: bytes, is_last: bool) -> tuple[list[Batch], bytes]:
        end = self._end_for_arrow(text)
        if end is None or (is_last and end < len(text)):
            return self._parse_with_csv(text, is_last)
        try:
            batches = self._parse_with_arrow(memoryview(text)[:end]) if end else []
        except pa.ArrowInvalid:  # A row has too many cells, or too few.
            return self._parse_with_csv(text, is_last)
        self.line += _core.count_line_feeds(as_chunk(text)[:end])
        return batches, text[end:]

    def _end_for_arrow(self, text: bytes) -> int | None:
        """Where the last whole row ends, or None if Arrow might not read the rows as `csv` does."""
        data, delimiter = as_chunk(text), self._header.delimiter.encode()
        has_bad_bytes = self._reader.on_error == "skip" and len(_core.find_bad_bytes(data))
        # Arrow would drop a byte order mark from the first cell.
        if has_bad_bytes or self._header.is_spaced or text.startswith(BOM_UTF8):
            return None
        if not self._quotes.are_read:
            return len(text)
        quotes = np.flatnonzero(data == ord('"'))
        if not enclose_cells(quotes, text, delimiter):
            return None if starts_a_cell_with_quote(text, delimiter) else len(text)
        lines = _core.line_offsets(data)
        is_in_cell = quotes.searchsorted(lines) % 2 == 1
        if self._quotes.are_in_doubt and self._quotes.has_joined_rows(data, lines, is_in_cell[:-1]):
            return None
        return int(lines[~is_in_cell][-1])

    def _parse_with_arrow(self, rows: memoryview) -> list[Batch]:
        header = self._header
        names = [str(index) for index in range(header.width)]
        wanted = [names[index] for index in header.columns.values()]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(rows),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(rows) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter,
                quote_char='"' if self._quotes.are_read else False,
                newlines_in_values=True,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.binary()), include_columns=wanted
            ),
        )
        return list(self._columns.read(table.rename_columns(list(header.columns)).to_batches()))

    def _parse_with_csv(self, text: bytes, is_last: bool) -> tuple[list[Batch], bytes]:
        # The module has one limit for the whole process, of 128 KiB by default.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.RECORD_BYTES - 1))
        collector = Collector(self._reader.reading, self._reader)
        # Latin-1 passes every byte through, and the collector validates the cells that are used.
        unpadded = self._quotes.unpadded(text, is_last)
        lines = [line.decode("latin-1") for line in unpadded.splitlines(keepends=True)]
        stored, start = text.splitlines(keepends=True), 0
        while start < len(lines):
            rows = csv.reader(
                map(lines.__getitem__, range(start, len(lines))),
                delimiter=self._header.delimiter,
                quoting=csv.QUOTE_MINIMAL if self._quotes.are_read else csv.QUOTE_NONE,
                strict=True,
            )
            try:
                cells = next(rows)
            except csv.Error:
                if start + rows.line_num == len(lines) and not is_last:
                    break
                self._reader.reject(
                    self.line,
                    "a quoted cell that is not closed, or goes on after its closing quote",
                    remedy="If quotes are plain text, set `quoting: false`",
                )
                row_lines = lines[start : start + 1]
            else:
                row_lines = lines[start : start + rows.line_num]
                self._quotes.refuse_joined_rows(row_lines, self.line)
                if self._header.is_spaced:
                    cells = self._quotes.unspaced(
                        cells, b"".join(stored[start : start + len(row_lines)])
                    )
                self._add_row(cells, collector)
            start += len(row_lines)
            self.line += sum(line.endswith("\n") for line in row_lines)
        return list(collector.drain()), b"".join(stored[start:])

    def _add_row(self, cells: list[str], collector: Collector) -> None:
        header = self._header
        if len(cells) >= header.width and not "".join(cells[header.width :]).strip(_BLANK):
            record = {name: cells[at].encode("latin-1") for name, at in header.columns.items()}
            collector.add(record, self.line)
        elif "".join(cells).strip(_BLANK):
            self._reader.reject(
                self.line,
                "a row whose cells do not match the header",
                f"split at {header.delimiter!r}, it has {len(cells)} and the header {header.width}",
                "Quote each cell that holds a delimiter or a line break, or set `delimiter`",
            )
