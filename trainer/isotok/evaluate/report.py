"""What an evaluation finds. The names of the fields are those of the JSON and of thresholds.

A field that a release lacks needs a plain default, which its pickles then read from the class.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from isotok.evaluate.figures import class_cells, text_cells

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")

FORMAT = "isotok-eval"
FORMAT_VERSION = 1
"""The version rises when a field is removed or changes its meaning, not when a field is added."""


@dataclass(frozen=True, order=True)
class Difference:
    """A few characters around the first that did not survive encoding and decoding."""

    text: str
    decoded: str


@dataclass(frozen=True)
class Margins:
    """Half the width of each ratio's 95% interval. None when too few documents hold the text."""

    bytes_per_token: float | None = None
    characters_per_token: float | None = None
    fertility: float | None = None
    unknown_rate: float | None = None
    fallback_rate: float | None = None
    round_trip: float | None = None
    change: float | None = None
    normalized_round_trip: float | None = None
    broken_line_ends: float | None = None


@dataclass(frozen=True)
class ByClass(Generic[T]):
    """A figure for each class of token. A token has the first class that it holds any of."""

    letters: T
    digits: T
    punctuation: T
    whitespace: T


@dataclass(frozen=True)
class TextMetrics:
    """The metrics of one tokenizer on some text. A ratio is None if its divisor is 0."""

    documents: int
    bytes: int
    characters: int
    words: int
    tokens: int
    bytes_per_token: float | None
    characters_per_token: float | None
    fertility: float | None
    unknown_rate: float | None
    fallback_rate: float | None
    round_trip: float | None
    parity: float | None
    example_loss: Difference | None
    """A place where the round trip fails. It is None without `quote`."""
    change: float | None = None
    """The relative change in tokens from the baseline: -0.05 means 5% fewer."""
    margins: Margins = Margins()
    normalized_round_trip: float | None = None
    """The share of documents that a round trip changes no more than the normalizer does."""
    broken_line_ends: float | None = None
    """The share of line ends that lie inside a token."""
    tokens_by_class: ByClass[int] | None = None
    change_by_class: ByClass[float] | None = None
    """Each class's part of `change`."""
    gini: float | None = None
    """How unequal the groups' costs are, from 0 towards 1. Only the total has it."""


@dataclass(frozen=True)
class Entry:
    """One token of a vocabulary, and how often the text used it."""

    id: int
    token: str
    text: str
    """The token's text. Bytes that make no character are written like `\\xe4`."""
    bytes: int
    uses: int
    script: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class ScriptShare:
    script: str
    tokens: int
    share: float
    share_of_uses: float


@dataclass(frozen=True)
class SizePoint:
    size: int
    bytes_per_token: float


@dataclass(frozen=True)
class ModelShape:
    width: int
    layers: int


@dataclass(frozen=True)
class SizeCost:
    """What a model would pay for a tokenizer that is cut to a size.

    Changes are relative to the baseline, or to the first tokenizer if there is no baseline.
    """

    size: int
    change: float
    """The relative change in the number of tokens."""
    embedding_parameters: int
    compute_change: float


@dataclass(frozen=True)
class VocabularyMetrics:
    size: int
    unused: int
    unreachable: int
    partial_utf8: int
    renyi_efficiency: float | None
    longest: list[Entry]
    scripts: list[ScriptShare]
    compression_by_size: list[SizePoint]
    unreachable_ids: list[int]
    partial_utf8_ids: list[int]


@dataclass(frozen=True)
class Evaluation:
    """The results for one tokenizer."""

    name: str
    model: str
    fingerprint: str
    total: TextMetrics
    groups: dict[str, TextMetrics]
    vocabulary: VocabularyMetrics
    samples: dict[str, list[int]] = field(repr=False)
    """The ids of each built-in sample or, with `quote`, of the start of one document a group."""
    entries: Sequence[Entry] = field(repr=False)
    """Every token, by id. `evaluate` gives a list."""
    worst_group: str | None = None
    costs: list[SizeCost] | None = None
    options: dict[str, str] | None = None
    """The tokenizer's value of each option on which the report's tokenizers differ."""


@dataclass(frozen=True)
class Report:
    """The results of `evaluate`. docs/guides/evaluating.md defines each metric.

    Attributes:
        tokenizers: The results for each tokenizer, in the order given. Each result has `total`
            for all the text, `groups` for each group, and `vocabulary`.
        baseline: The name of the tokenizer that the others were compared with, if any.
        shares: Each group's share of the bytes in the totals, after weighting.
        weighted: Whether the data had weights. They apply to the totals, and not within a group.
        model: The `width` and `layers` that the costs were computed for, if any.

    >>> import isotok
    >>> from isotok.evaluate import evaluate
    >>> tokenizer = isotok.train(corpus="data/a.txt", vocab_size=500)
    >>> report = evaluate(tokenizer, {"path": "data/docs.jsonl", "group_by": "lang"})
    >>> result = report.tokenizers[0]
    >>> result.vocabulary.size
    500
    >>> result.groups["hi"].round_trip
    1.0
    """

    tokenizers: list[Evaluation]
    baseline: str | None = None
    shares: dict[str, float] | None = None
    weighted: bool = False
    model: ModelShape | None = None

    def to_data(self) -> dict[str, Any]:
        """Return the report as dicts and lists, without each tokenizer's `samples` and `entries`.

        >>> import isotok
        >>> from isotok.evaluate import evaluate
        >>> report = evaluate(isotok.train(corpus="data/a.txt", vocab_size=500), "data/b.txt")
        >>> report.to_data()["tokenizers"][0]["vocabulary"]["size"]
        500
        """
        brief = [replace(one, samples={}, entries=[]) for one in self.tokenizers]
        data = asdict(replace(self, tokenizers=brief))
        for one in data["tokenizers"]:
            del one["samples"], one["entries"]
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **data}

    def to_json(self) -> str:
        """Return `to_data()` as JSON text, which is what `isotok eval --json` prints.

        >>> import isotok, json
        >>> from isotok.evaluate import evaluate
        >>> report = evaluate(isotok.train(corpus="data/a.txt", vocab_size=500), "data/b.txt")
        >>> json.loads(report.to_json())["format"]
        'isotok-eval'
        """
        return json.dumps(self.to_data(), indent=2, allow_nan=False)

    def to_arrow(self) -> "pa.Table":
        """Return the text metrics as an Arrow table, with a row for each tokenizer and group.

        Each tokenizer's total has the `group` null. A nested figure gets a column with a dotted
        name, such as `tokens_by_class.digits` or `margins.change`.

        >>> import isotok
        >>> from isotok.evaluate import evaluate
        >>> report = evaluate({"small": isotok.train(corpus="data", vocab_size=500)}, "data/b.txt")
        >>> report.to_arrow().select(["tokenizer", "group", "round_trip"]).to_pylist()[0]
        {'tokenizer': 'small', 'group': None, 'round_trip': 1.0}
        """
        import pyarrow as pa  # Imported late, to keep start-up fast.

        rows = [
            {"tokenizer": _unicode(one.name), "group": group and _unicode(group), **asdict(metrics)}
            for one in self.tokenizers
            for group, metrics in [(None, one.total), *one.groups.items()]
        ]
        table = pa.Table.from_pylist(rows).drop_columns("example_loss").flatten()
        # A ratio that no row has would otherwise be of the type null.
        types = [c.with_type(pa.float64()) if c.type == pa.null() else c for c in table.schema]
        return table.cast(pa.schema(types))

    def _repr_html_(self) -> str:
        """The totals as a table, which a notebook shows."""
        rows = [
            {"tokenizer": one.name, "size": f"{one.vocabulary.size:,}"}
            | text_cells(one.total, one.name == self.baseline)
            | class_cells(one.total, one.name == self.baseline)
            | {"worst group": one.worst_group or "-"}
            for one in self.tokenizers
        ]
        headings = list(dict.fromkeys(key for row in rows for key in row))
        lines = [[f"<th>{escape(key)}</th>" for key in headings]]
        lines += [[f"<td>{escape(row.get(key, '-'))}</td>" for key in headings] for row in rows]
        body = "".join(f"<tr>{''.join(line)}</tr>" for line in lines)
        # The classes keep a notebook from reading dollar signs in names as mathematics.
        return _unicode(f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>')


def _unicode(text: str) -> str:
    """Text that can be encoded. The name of a file or folder need not be Unicode."""
    return text.encode(errors="backslashreplace").decode()
