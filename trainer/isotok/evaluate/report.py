"""What an evaluation finds. The names of the fields are those of the JSON and of thresholds.

A field that a release lacks needs a plain default, which its pickles then read from the class.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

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


@dataclass(frozen=True)
class Report:
    """The results of `evaluate`. docs/reference/metrics.md defines each metric.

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
