"""CSV and TSV.

Python's `csv` module defines the result, and gives the line of each bad row. Arrow is much faster,
but it guesses at a stray quote and can take the rest of a file for one cell. So Arrow parses only
the chunks in which every quote is in its proper place.
"""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from isotok import _core
from isotok.corpus import limits
from isotok.corpus.arrow_columns import Columns
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import Chunk, as_chunk
from isotok.corpus.formats.csv_header import Header, find_header
from isotok.corpus.on_error import repaired
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.records import Collector, refuse_counts
from isotok.errors import InputError

_BLANK = " \t\x1a"
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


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
        self._quoting = reader.reading.quoting is not False
        # Many programs write TSV with no quoting, where a quote may open one row and end another.
        is_tabbed = header.delimiter == "\t" or header.width == 1
        is_tsv = reader.reading.format_of(reader.path) == "tsv" and is_tabbed
        self._doubts_quotes = is_tsv and reader.reading.quoting is None
        self._has_quoted_cell = self._has_bare_quote = False
        edge = rb"[^\r\n%s]" % re.escape(header.delimiter.encode())
        self._quoted_cell = re.compile(rb"(?<!%s)( *+)%s *+(?!%s)" % (edge, _QUOTED, edge))
        schema = pa.schema((name, pa.binary()) for name in header.columns)
        self._columns = Columns(schema, reader.reading, reader)

    def parse(self, text: bytes, is_last: bool) -> tuple[list[Batch], bytes]:
        """The documents of the whole rows, and the text of a last row that is unfinished."""
        batches, rest = self._parse(text, is_last)
        if self._doubts_quotes and b'"' in text:
            self._refuse_mixed_quotes(text[: len(text) - len(rest)])
        return batches, rest

    def _refuse_mixed_quotes(self, rows: bytes) -> None:
        """Refuse TSV with a quoted cell and a bare quote, which no program that quotes writes."""
        quotes = np.flatnonzero(as_chunk(rows) == ord('"'))
        if len(quotes) % 2 == 0 and _enclose_cells(quotes, rows, self._header.delimiter.encode()):
            self._has_quoted_cell |= bool(len(quotes))
        else:
            unquoted, count = self._quoted_cell.subn(b"", rows)
            self._has_quoted_cell |= bool(count)
            self._has_bare_quote |= b'"' in unquoted
        if self._has_quoted_cell and self._has_bare_quote:
            raise InputError(
                f"{self._reader.path} has quotes both around cells and inside unquoted cells. Set "
                "`quoting: false` if all quotes are plain text, or `quoting: true` if those around "
                "a cell are not."
            )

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
        if not self._quoting:
            return len(text)
        quotes = np.flatnonzero(data == ord('"'))
        if not _enclose_cells(quotes, text, delimiter):
            return None if _starts_a_cell_with_quote(text, delimiter) else len(text)
        lines = _core.line_offsets(data)
        is_in_cell = quotes.searchsorted(lines) % 2 == 1
        if self._doubts_quotes and self._has_joined_rows(data, lines, is_in_cell[:-1]):
            return None
        return int(lines[~is_in_cell][-1])

    def _has_joined_rows(
        self, data: Chunk, lines: NDArray[np.int64], is_in_cell: NDArray[np.bool_]
    ) -> bool:
        """The test of `_refuse_joined_rows`, for all rows at once."""
        tabs = np.diff(np.flatnonzero(data == ord("\t")).searchsorted(lines))
        is_indented = is_in_cell & (data[lines[:-1]] == ord("\t"))
        is_like_row = (tabs == self._header.width - 1) & ~is_indented
        firsts = np.flatnonzero(~is_in_cell)
        spans_lines = np.diff(firsts, append=len(is_in_cell)) > 1
        return bool((np.logical_and.reduceat(is_like_row, firsts) & spans_lines).any())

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
                quote_char='"' if self._quoting else False,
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
        unpadded = self._unpadded(text, is_last)
        lines = [line.decode("latin-1") for line in unpadded.splitlines(keepends=True)]
        stored, start = text.splitlines(keepends=True), 0
        while start < len(lines):
            rows = csv.reader(
                map(lines.__getitem__, range(start, len(lines))),
                delimiter=self._header.delimiter,
                quoting=csv.QUOTE_MINIMAL if self._quoting else csv.QUOTE_NONE,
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
                self._refuse_joined_rows(row_lines)
                if self._header.is_spaced:
                    cells = self._unspaced(cells, b"".join(stored[start : start + len(row_lines)]))
                self._add_row(cells, collector)
            start += len(row_lines)
            self.line += sum(line.endswith("\n") for line in row_lines)
        return list(collector.drain()), b"".join(stored[start:])

    def _unpadded(self, text: bytes, is_last: bool) -> bytes:
        """The text without spaces around quoted cells.

        The `skipinitialspace` of `csv` would also take the indentation of a cell with no quotes.
        """
        if not self._quoting or self._header.delimiter == " ":
            return text
        edge = rb"[^\r\n%s]" % re.escape(self._header.delimiter.encode())
        cell = _QUOTED if is_last else _QUOTED[:-1] + rb'(?:"|\Z)'
        return re.sub(rb'(?<!%s) *+(?:(%s) *+(?!%s)|(?="))' % (edge, cell, edge), rb"\1", text)

    def _unspaced(self, cells: list[str], row: bytes) -> list[str]:
        """The cells without the space after each delimiter, if the row as stored has them all."""
        masked = self._quoted_cell.sub(rb'\1"', row) if self._quoting else row
        others = masked.rstrip(b"\r\n").split(self._header.delimiter.encode())[1:]
        if len(others) != len(cells) - 1 or any(cell[:1] not in b" " for cell in others):
            return cells
        return cells[:1] + [
            cell if self._quoting and stored.lstrip(b" ") == b'"' else cell[1:]
            for cell, stored in zip(cells[1:], others, strict=True)
        ]

    def _refuse_joined_rows(self, row_lines: list[str]) -> None:
        """Refuse a TSV row whose lines are each as wide as the table, and are not indented."""
        if not self._doubts_quotes or len(row_lines) == 1:
            return
        lines = "".join(row_lines).removesuffix("\n").split("\n")
        is_wide = all(line.count("\t") == self._header.width - 1 for line in lines)
        if len(lines) > 1 and is_wide and not any(line.startswith("\t") for line in lines[1:]):
            raise InputError(
                f"{self._reader.place(self.line)}: a quoted cell spans lines that each look like "
                "a row. Set `quoting: false` if quotes are plain text, or `quoting: true` if this "
                "is one cell."
            )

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


def _enclose_cells(quotes: NDArray[np.intp], text: bytes, delimiter: bytes) -> bool:
    """Whether the quotes at these offsets open and close cells in turn.

    A doubled quote counts as closing its cell and opening it again.
    """
    data, is_edge = as_chunk(text), np.zeros(256, np.bool_)
    is_edge[list(b'"\r\n' + delimiter)] = True
    # At either end of the text, clipping makes a quote its own neighbour.
    before, after = (
        data.take(quotes[::2] - 1, mode="clip"),
        data.take(quotes[1::2] + 1, mode="clip"),
    )
    return bool(is_edge[before].all() and is_edge[after].all())


def _starts_a_cell_with_quote(text: bytes, delimiter: bytes) -> bool:
    """Whether any cell starts with a quote, perhaps after spaces."""
    data = as_chunk(b"\n" + (text if delimiter == b" " else text.translate(None, b" ")))
    return bool(np.isin(data[:-1][data[1:] == ord('"')], list(b"\r\n" + delimiter)).any())
