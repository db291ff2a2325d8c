"""CSV and TSV.

Arrow's parser is fast, but it guesses at a stray quote, and can swallow the rest of a file into one
cell. So a strict pattern finds each run of well-formed rows, and only those go to Arrow.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv
import regex

from isotok import _core
from isotok.corpus.arrow_columns import Columns
from isotok.corpus.batches import Batch
from isotok.corpus.buffers import as_chunk
from isotok.corpus.formats.csv_layout import CsvLayout, find_layout
from isotok.corpus.on_error import mended
from isotok.corpus.python_records import Collector, refuse_counts
from isotok.corpus.range_reader import RangeReader
from isotok.errors import InputError

_END = rb"(?:\r\n?+|\n|\Z)"
_LINE = regex.compile(rb"[^\r\n]*+" + _END)
_EMPTY = b" \t\x1a"
_SHORTEST_RUN = 1024  # Fewer bytes are not worth a call to Arrow.


def read(reader: RangeReader) -> Iterator[Batch]:
    reading = reader.reading
    reader.cr_ends_lines = reader.opened.has_cr_lines
    head = reader.opened.head
    if not head.strip():
        return
    name = reading.format_of(reader.path)
    if reader.cr_ends_lines:
        head = head.replace(b"\r", b"\n")
    layout = find_layout(head, reader.path, reading, is_tsv=name == "tsv")
    refuse_counts(reader.path, layout.header, reading, name)
    reader.note("skipped", "a line above the header", layout.titles)
    parser = _Parser(layout, reader)
    for number, chunk in enumerate(reader.chunks(parser.end_of_rows)):
        # A row may span lines, so to skip bad bytes the rows must be found first.
        text = (chunk if reader.on_error == "skip" else reader.valid(chunk)).tobytes()
        if number:
            yield from parser.parse(text, 0, reader.lines + 1)
        else:
            header = head[: layout.header_end]
            start = len(mended(header) if reader.on_error == "replace" else header)
            yield from parser.parse(text, start, header.count(b"\n") + 1)


class _Parser:
    def __init__(self, layout: CsvLayout, reader: RangeReader) -> None:
        self._layout = layout
        self._reader = reader
        self._quoting = quoting = reader.reading.quoting is not False
        # Many programs write TSV with no quoting, where a quote may open one row and end another.
        is_tsv = reader.reading.format_of(reader.path) == "tsv" and layout.delimiter == "\t"
        self._doubts_quotes = is_tsv and layout.width > 1 and reader.reading.quoting is None
        gap = regex.escape(layout.delimiter.encode())
        bare = rb"[^\r\n%s]*+" % gap
        quoted = in_quotes = rb'"[^"]*+%s"' % _repeated(rb'""[^"]*+')
        if self._doubts_quotes:
            # A cell whose second line could be a row is left to `_parse_row`.
            first_line = rb'"[^"\n]*+' + _repeated(rb'""[^"\n]*+')
            quoted = rb'%s(?:"|\n(?![^\t\n]++\t)%s)' % (first_line, in_quotes[1:])
        # A quote after a space opens a cell for some programs and is text for others.
        cell = rb'(?:%s|(?! *")%s)' % (quoted, bare) if quoting else bare
        row = rb"%s(?:%s%s){%d}" % (cell, gap, cell, layout.width - 1)
        self._plain_rows = regex.compile(_repeated(rb"(?!\Z)(?:%s)?%s" % (row, _END)))
        loose = rb'(?: *+%s *+|(?! *")%s)' % (in_quotes, bare) if quoting else bare
        self._any_row = regex.compile(rb"(%s)(?:%s(%s))*+%s" % (loose, gap, loose, _END))
        whole = rb"%s(?:%s%s)*+(?:\r\n|\n|\r(?=[^\n]))" % (loose, gap, loose)
        self._whole_rows = regex.compile(_repeated(whole))
        self._whole_row = regex.compile(whole)

        names = [str(index) for index in range(layout.width)]
        wanted = [names[index] for index in layout.columns.values()]
        self._names = names
        self._parse_options = pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if quoting else False,
            newlines_in_values=True,
        )
        self._convert_options = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(wanted, pa.binary()), include_columns=wanted
        )
        schema = pa.schema((name, pa.binary()) for name in layout.columns)
        self._columns = Columns(schema, reader.reading, reader)

    def end_of_rows(self, buffer: memoryview) -> int:
        text = bytes(buffer)
        end = 0
        while True:
            end = self._whole_rows.match(text, end, concurrent=True).end()
            # What follows is the start of a row, or a broken one that ends with its line.
            line_end = _LINE.match(text, end).end()
            if line_end == len(text) or self._whole_row.match(text, end, partial=True):
                return int(end)
            end = line_end

    def parse(self, text: bytes, start: int, line: int) -> Iterator[Batch]:
        collector = Collector(self._reader.reading, self._reader)
        # Rows with bad bytes are placed by line, which Arrow cannot tell.
        is_valid = self._reader.on_error != "skip" or not len(_core.find_bad_bytes(as_chunk(text)))
        is_plain = is_valid and not self._layout.is_spaced
        while start < len(text):
            end = start
            # Arrow would drop a byte order mark from the first cell of a run.
            if is_plain and not text.startswith(BOM_UTF8, start):
                end = self._plain_rows.match(text, start, concurrent=True).end()
            if end - start > _SHORTEST_RUN:
                yield from collector.drain()
                yield from self._parse_run(memoryview(text)[start:end])
            else:
                end = self._parse_row(text, start, line, collector)
            line += _core.count_line_feeds(as_chunk(text)[start:end])
            start = end
        yield from collector.drain()

    def _parse_run(self, run: memoryview) -> Iterator[Batch]:
        options = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(run) + 1, column_names=self._names
        )
        table = pyarrow.csv.read_csv(
            pa.BufferReader(run), options, self._parse_options, self._convert_options
        )
        for rows in table.rename_columns(list(self._layout.columns)).to_batches():
            yield from self._columns.batches(rows, np.zeros(len(rows), np.int64))

    def _parse_row(self, text: bytes, start: int, line: int, collector: Collector) -> int:
        """Parse one row that may be malformed, without Arrow, and return where it ends."""
        layout, reader = self._layout, self._reader
        match = self._any_row.match(text, start)
        if match is None:
            reason = "a quoted cell that is not closed, or goes on after its closing quote"
            reader.reject(line, reason, remedy="If quotes are plain text, set `quoting: false`")
            return int(_LINE.match(text, start).end())
        if self._doubts_quotes and _could_be_rows(match[0], layout.width):
            raise InputError(
                f"{reader.place(line)}: a quoted cell spans lines that each look like a row. Set "
                "`quoting: false` if quotes are plain text, or `quoting: true` if this is one cell."
            )
        others = match.captures(2)
        if layout.is_spaced and all(cell[:1] in b" " for cell in others):
            others = [cell[1:] for cell in others]
        cells = [self._unquote(cell) for cell in [match[1], *others]]
        if len(cells) >= layout.width and not b"".join(cells[layout.width :]).strip(_EMPTY):
            record = {name: cells[index] for name, index in layout.columns.items()}
            collector.add(record, line)
        elif b"".join(cells).strip(_EMPTY):
            reader.reject(
                line,
                "a row whose cells do not match the header",
                f"split at {layout.delimiter!r}, it has {len(cells)} and the header {layout.width}",
                "Quote each cell that holds a delimiter or a line break, or set `delimiter`",
            )
        return int(match.end())

    def _unquote(self, cell: bytes) -> bytes:
        if self._quoting and cell.lstrip(b" ").startswith(b'"'):
            return cell.strip(b" ")[1:-1].replace(b'""', b'"')
        return cell


def _repeated(pattern: bytes) -> bytes:
    """Like `*+`, but in groups: `regex` keeps some state for each repeat, and stops at 1 GiB."""
    return rb"(?:(?:%s){1,1024}+)*+" % pattern


def _could_be_rows(text: bytes, width: int) -> bool:
    """Whether there are several lines, each as wide as the table. Indented lines are not rows."""
    lines = text.removesuffix(b"\n").split(b"\n")
    is_wide = all(line.count(b"\t") == width - 1 for line in lines)
    return len(lines) > 1 and is_wide and not any(line.startswith(b"\t") for line in lines[1:])
