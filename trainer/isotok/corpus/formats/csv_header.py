"""Finds the header of a CSV or TSV file, and with it the delimiter and the columns."""

import csv
import re
import unicodedata
from itertools import islice

from isotok.common.frozen import frozen_value
from isotok.corpus import limits
from isotok.corpus.records import no_such_field
from isotok.corpus.shards import Reading
from isotok.errors import InputError

_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # One column has no delimiter to find, so its commas need no quotes.
_LINES_BELOW_TITLE = 3


@frozen_value
class Header:
    """The header of a table, and what it tells about the rows below."""

    delimiter: str
    names: list[str]
    columns: dict[str, int]
    """The index of the `field` column and of the `group_by` column, by those names."""
    end: int
    """The offset at which the rows start."""
    titles: list[int]
    """The lines above the header that are not blank."""
    is_spaced: bool
    """Whether a space follows every delimiter."""

    @property
    def width(self) -> int:
        return len(self.names)


def find_header(head: bytes, path: str, reading: Reading, is_tsv: bool) -> Header:
    """The first line of `head` that has a cell named `field`, with any of the usual delimiters."""
    delimiters = reading.delimiter or ("\t" + _DELIMITERS if is_tsv else _DELIMITERS)
    first: list[str] = []
    titles: list[int] = []
    above: list[str] = []  # The titles since the last blank line.
    for number, match in enumerate(islice(_LINE.finditer(head), limits.TITLE_LINES + 1), 1):
        line = match[1].decode(errors="replace")
        # The delimiter that gives the most cells is tried first.
        splits = [(d, _cells(line, d, reading)) for d in delimiters]
        splits.sort(key=lambda item: -len(item[1]))
        for delimiter, cells in splits:
            if _find(cells, reading.field):
                if _may_be_data(cells, [_cells(text, delimiter, reading) for text in above], first):
                    error = no_such_field(path, "field", reading.field, first)
                    raise InputError(f"{error} If line {number} is the header, remove those above.")
                columns = {
                    name: _column(cells, option, name, path)
                    for option, name in (("field", reading.field), ("group_by", reading.group_by))
                    if name
                }
                is_undivided = len(cells) == 1 and not reading.delimiter
                if is_undivided and not _header_below(head[match.end() :], reading):
                    delimiter = _NO_DELIMITER
                is_spaced = 0 < line.count(f"{delimiter} ") == len(cells) - 1
                return Header(delimiter, cells, columns, match.end(), titles, is_spaced)
        if any(map(str.strip, splits[0][1])) and not line.startswith("sep="):
            titles.append(number)
            first = first if len(first) > 1 else max(first, splits[0][1], key=len)
            above.append(line)
        else:
            above = []
    raise no_such_field(path, "field", reading.field, first)


def _header_below(rest: bytes, reading: Reading) -> bool:
    """Whether a line that holds only the field's name may be the title of a wider table."""
    lines = rest.decode(errors="replace").splitlines()[:_LINES_BELOW_TITLE]
    rows = (_cells(line, delimiter, reading) for line in lines for delimiter in _DELIMITERS)
    return any(len(cells) > 1 and _find(cells, reading.field) for cells in rows)


def _may_be_data(cells: list[str], above: list[list[str]], first: list[str]) -> bool:
    """Whether a line that holds the field's name may be a row of a table that starts above it."""
    if len(cells) == 1:  # A row of a single column, or a line of a wider table's quoted cell.
        return bool(above) or len(first) > 1
    return any(len(row) == len(cells) and all(map(str.strip, row)) for row in above)


def _cells(line: str, delimiter: str, reading: Reading) -> list[str]:
    if reading.quoting is False:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " "), [])


def _find(cells: list[str], name: str) -> list[int]:
    """The cells that equal a name exactly or, failing that, in another case or spacing."""

    def plain(text: str) -> str:
        words = unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("_", " ").split()
        return " ".join(words).casefold()

    exact = [index for index, cell in enumerate(cells) if cell == name]
    return exact or [index for index, cell in enumerate(cells) if plain(cell) == plain(name)]


def _column(cells: list[str], option: str, name: str, path: str) -> int:
    found = _find(cells, name)
    if not found:
        raise no_such_field(path, option, name, cells)
    if len(found) > 1:
        raise InputError(f"{path} has more than one column {name!r}. Rename one.")
    return found[0]
