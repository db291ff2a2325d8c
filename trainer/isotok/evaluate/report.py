"""What an evaluation finds. The names of the fields are those of the JSON and of thresholds.

A field that a release lacks needs a plain default, which its pickles then read from the class.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

FORMAT = "isotok-eval"
FORMAT_VERSION = 1
"""It rises when a field goes or changes its meaning, not when one is added."""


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
    """A ratio is None when there is nothing to divide by."""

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
    change: float | None = None
    """The tokens over those of the baseline, less 1."""
    margins: Margins = Margins()


@dataclass(frozen=True)
class Entry:
    id: int
    token: str
    text: str
    """What it stands for. Bytes that make no character are written like `\\xe4`."""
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
    """A tokenizer cut to a size, in a model. Changes are from the baseline, or else the first."""

    size: int
    change: float
    """In tokens."""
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
    """For each group, the ids of the start of one document."""
    entries: Sequence[Entry] = field(repr=False)
    """Every token, by id. `evaluate` gives a list."""
    worst_group: str | None = None
    costs: list[SizeCost] | None = None


@dataclass(frozen=True)
class Report:
    tokenizers: list[Evaluation]
    baseline: str | None = None
    shares: dict[str, float] | None = None
    """Each group's share of the bytes in the totals, which is after weighting."""
    weighted: bool = False
    model: ModelShape | None = None

    def to_data(self) -> dict[str, Any]:
        """All but the samples and the list of tokens, as JSON data."""
        brief = [replace(one, samples={}, entries=[]) for one in self.tokenizers]
        data = asdict(replace(self, tokenizers=brief))
        for one in data["tokenizers"]:
            del one["samples"], one["entries"]
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **data}

    def to_json(self) -> str:
        return json.dumps(self.to_data(), indent=2, allow_nan=False)
