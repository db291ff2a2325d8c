"""The quotes of CSV and TSV: spaces around them, and signs that they are only plain text."""

import re

import numpy as np
from numpy.typing import NDArray

from isotok.corpus.buffers import Chunk, as_chunk
from isotok.corpus.formats.csv_header import Header
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError

_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


class Quotes:
    """How one file uses quotes, as far as it has been read."""

    def __init__(self, header: Header, reader: RangeReader) -> None:
        self._header = header
        self._reader = reader
        self.are_read = reader.reading.quoting is not False
        """Whether quotes enclose cells. Otherwise they are plain text."""
        # Many programs write TSV with no quoting, where a quote may open one row and end another.
        is_tabbed = header.delimiter == "\t" or header.width == 1
        is_tsv = reader.reading.format_of(reader.path) == "tsv" and is_tabbed
        self.are_in_doubt = is_tsv and reader.reading.quoting is None
        self._has_quoted_cell = self._has_bare_quote = False
        edge = rb"[^\r\n%s]" % re.escape(header.delimiter.encode())
        self._quoted_cell = re.compile(rb"(?<!%s)( *+)%s *+(?!%s)" % (edge, _QUOTED, edge))

    def refuse_mixed(self, rows: bytes) -> None:
        """Refuse TSV with a quoted cell and a bare quote, which no program that quotes writes."""
        quotes = np.flatnonzero(as_chunk(rows) == ord('"'))
        if len(quotes) % 2 == 0 and enclose_cells(quotes, rows, self._header.delimiter.encode()):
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

    def unpadded(self, text: bytes, is_last: bool) -> bytes:
        """The text without spaces around quoted cells.

        The `skipinitialspace` of `csv` would also take the indentation of a cell with no quotes.
        """
        if not self.are_read or self._header.delimiter == " ":
            return text
        edge = rb"[^\r\n%s]" % re.escape(self._header.delimiter.encode())
        cell = _QUOTED if is_last else _QUOTED[:-1] + rb'(?:"|\Z)'
        return re.sub(rb'(?<!%s) *+(?:(%s) *+(?!%s)|(?="))' % (edge, cell, edge), rb"\1", text)

    def unspaced(self, cells: list[str], row: bytes) -> list[str]:
        """The cells without the space after each delimiter, if the row as stored has them all."""
        masked = self._quoted_cell.sub(rb'\1"', row) if self.are_read else row
        others = masked.rstrip(b"\r\n").split(self._header.delimiter.encode())[1:]
        if len(others) != len(cells) - 1 or any(cell[:1] not in b" " for cell in others):
            return cells
        return cells[:1] + [
            cell if self.are_read and stored.lstrip(b" ") == b'"' else cell[1:]
            for cell, stored in zip(cells[1:], others, strict=True)
        ]

    def refuse_joined_rows(self, row_lines: list[str], line: int) -> None:
        """Refuse a TSV row whose lines are each as wide as the table, and are not indented."""
        if not self.are_in_doubt or len(row_lines) == 1:
            return
        lines = "".join(row_lines).removesuffix("\n").split("\n")
        is_wide = all(one.count("\t") == self._header.width - 1 for one in lines)
        if len(lines) > 1 and is_wide and not any(one.startswith("\t") for one in lines[1:]):
            raise InputError(
                f"{self._reader.place(line)}: a quoted cell spans lines that each look like "
                "a row. Set `quoting: false` if quotes are plain text, or `quoting: true` if this "
                "is one cell."
            )

    def has_joined_rows(
        self, data: Chunk, lines: NDArray[np.int64], is_in_cell: NDArray[np.bool_]
    ) -> bool:
        """The test of `refuse_joined_rows`, for all rows at once."""
        tabs = np.diff(np.flatnonzero(data == ord("\t")).searchsorted(lines))
        is_indented = is_in_cell & (data[lines[:-1]] == ord("\t"))
        is_like_row = (tabs == self._header.width - 1) & ~is_indented
        firsts = np.flatnonzero(~is_in_cell)
        spans_lines = np.diff(firsts, append=len(is_in_cell)) > 1
        return bool((np.logical_and.reduceat(is_like_row, firsts) & spans_lines).any())


def enclose_cells(quotes: NDArray[np.intp], text: bytes, delimiter: bytes) -> bool:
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


def starts_a_cell_with_quote(text: bytes, delimiter: bytes) -> bool:
    """Whether any cell starts with a quote, perhaps after spaces."""
    data = as_chunk(b"\n" + (text if delimiter == b" " else text.translate(None, b" ")))
    return bool(np.isin(data[:-1][data[1:] == ord('"')], list(b"\r\n" + delimiter)).any())
