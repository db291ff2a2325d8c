"""The `corpus` section: where documents come from, and how much each source counts."""

import codecs
import os
import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from isotok.common.validation import after, before, chosen_by, limits
from isotok.config.corpus_formats import FORMATS
from isotok.config.field_types import Whole, matching
from isotok.config.run import ByteSize
from isotok.config.section import Section

_Exact = Annotated[Decimal, limits(decimal_places=30)]
_Weight = Annotated[_Exact, limits(ge=0, le=1_000_000)]
_Fraction = Annotated[_Exact, limits(gt=0, le=1)]
Holdout = Annotated[_Exact, limits(gt=0, lt=1)]
"""The fraction of documents that is kept out of training, for evaluation."""


def _by_name(weights: dict[object, object]) -> dict[str, object]:
    """Weights by the name of each group, which YAML may have read as a number or as true."""
    return {
        str(group).lower() if isinstance(group, bool) else str(group): weight
        for group, weight in weights.items()
        if weight is not None
    }


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        known = codecs.lookup(name).name
    except (LookupError, UnicodeError):
        raise ValueError(
            f"{name!r} is not a text encoding. Common ones are utf-8, utf-16-le and cp1252"
        ) from None
    return known.removesuffix("-sig")


def _not_escapes(text: str) -> str:
    if re.fullmatch(r"(?:\\[nrt])+", text):
        raise ValueError(
            f"{text} is read as backslashes and letters. YAML needs double quotes around it, "
            f"as in --set 'corpus.join=\"{text}\"'"
        )
    return text


_Text = Annotated[str, limits(coerce_numbers_to_str=True)]
_Name = Annotated[_Text, limits(min_length=1)]
_Line = Annotated[_Name, matching(r"[^\r\n]{1,1000}", "one line of 1 to 1000 characters")]
_Delimiter = Annotated[
    _Text, matching(r"[\t !#-/:-@\[-`{-~]", 'a tab, a space or one ASCII mark other than "')
]
_Weights = Annotated[
    _Weight | Annotated[dict[str, _Weight], before(_by_name)],
    chosen_by(lambda value: isinstance(value, dict)),
]


class Balance(Section):
    """Evens out the shares of groups, by a temperature or by UniMax."""

    temperature: Annotated[_Exact, limits(ge=Decimal("0.1"), le=1000)] | None = None
    """Shares follow size ** (1 / temperature). At 1 nothing changes; higher is more even."""
    max_repeats: Annotated[_Weight, limits(gt=0)] | None = None
    """UniMax: shares are equal, except that no group counts more than this many times over."""
    budget: ByteSize | None = None
    """The bytes that UniMax shares out. By default, as many as the groups hold."""

    def _check(self) -> None:
        if (self.temperature is None) == (self.max_repeats is None):
            raise ValueError("give either `temperature` or, for UniMax, `max_repeats`")
        if self.budget is not None and self.max_repeats is None:
            raise ValueError("`budget` belongs to UniMax. Give it with `max_repeats`")


class Source(Section):
    """One part of the corpus. A bare path stands for a source with only `path`."""

    unlisted = ("data",)

    path: _Name | None = None
    """A file, folder or glob, here or at a URL such as s3://, gs://, hf:// or https://."""
    data: Any = None
    """In Python, in place of `path`: an iterable, a table, a data frame or a dataset."""
    name: _Name | None = None
    """What reports and counts files call the source. By default, its path."""
    format: Literal["auto", *FORMATS] = "auto"  # type: ignore[valid-type]
    """`auto` goes by each file's first bytes, then by its extension."""
    field: _Name = "text"
    """The field or column that holds the text, dotted for nested records."""
    unit: Literal["document", "paragraph", "line"] = "document"
    """What one document is in plain text. `document` is the whole file."""
    separator: _Line | None = None
    """In plain text, a line that is exactly this ends a document."""
    join: Annotated[_Text, after(_not_escapes)] | None = None
    """A record's list of texts is one document, with this between its items."""
    encoding: Annotated[_Text, after(_known_encoding)] = "utf-8"
    """Any text encoding that Python knows. A byte order mark overrides it."""
    newlines: Literal["keep", "lf"] = "keep"
    """`lf` turns each CRLF and each lone CR inside a document into LF."""
    delimiter: _Delimiter | None = None
    """What separates the cells of CSV. By default, whichever of , ; tab and | the header uses."""
    quoting: bool = True
    """Whether double quotes enclose CSV and TSV cells. By default they do, unless in doubt."""
    on_error: Literal["fail", "skip", "replace"] = "fail"
    """What to do with bad bytes and bad records. Nothing is skipped or replaced unreported."""
    group_by: _Name | None = None
    """A field, such as `lang`, whose value names each document's group."""
    weight: _Weights = Decimal(1)
    """How many times each document counts: one number, or one for each group named."""
    share: _Fraction | None = None
    """The source's part of all the weighted bytes."""
    balance: Balance | None = None
    """Evens out the groups of this source."""
    sample: _Fraction | None = None
    """Keep this fraction of the documents, chosen by their content."""
    max_bytes: ByteSize | None = None
    """Keep at most this much text, chosen by content."""
    truncate: Annotated[int, limits(ge=1, le=2**40), Whole] | None = None
    """Learn from only the first so many characters of each document."""

    @property
    def label(self) -> str:
        return self.name or self.path or "data"

    @classmethod
    def _spelled_out(cls, value: object) -> object:
        if isinstance(value, str | os.PathLike):
            return {"path": os.fspath(value)}
        if isinstance(value, dict) and isinstance(value.get("path"), os.PathLike):
            return {**value, "path": os.fspath(value["path"])}
        return value

    def _check(self) -> None:
        if (self.path is None) == (self.data is None):
            raise ValueError("a source needs a `path` (or in Python `data`, but not both)")
        if self.share is not None and not isinstance(self.weight, dict) and self.weight != 1:
            raise ValueError("`weight` and `share` both say how much a source counts. Keep one")
        is_file = self.path is not None
        if self.unit != "document" and not (is_file and self.format in ("auto", "text")):
            raise ValueError("`unit` is for plain text files. Elsewhere each record is a document")
        if self.separator and not (is_file and self.format in ("auto", "text")):
            raise ValueError("`separator` is for plain text files. Each record is a document")
        if self.separator and self.unit != "document":
            raise ValueError("`unit` and `separator` both say where a document ends. Keep one")
        if self.join is not None and self.format in ("text", "csv", "tsv", "counts"):
            raise ValueError("`join` is for records that hold a list of texts")
        is_delimited = is_file and self.format in ("auto", "csv", "tsv")
        if (self.delimiter or self.quoting is False) and not is_delimited:
            raise ValueError("`delimiter` and `quoting` are for CSV and TSV files")
