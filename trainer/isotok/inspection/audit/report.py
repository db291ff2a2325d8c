"""The result of an audit, as text and as JSON."""

import json
from collections import Counter
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

from isotok.common.formatting import visible
from isotok.common.frozen import frozen_value

FORMAT = "isotok-audit"
FORMAT_VERSION = 1

Reason = Literal["address or key", "boilerplate", "one document", "very long", "twin", "never used"]
"""The reasons to suspect a token, with the most serious first."""

_ENTRIES_SHOWN, _TOKENS_SHOWN, _CHARACTERS_SHOWN = 20, 4, 60


class TokenFacts(NamedTuple):
    id: int
    token: str
    """As in tokenizer.json."""
    text: str
    uses: int
    documents: int
    distinct_lines: int


class Suspect(NamedTuple):
    facts: TokenFacts
    reasons: list[Reason]
    example: str | None
    """An excerpt of the most repeated line that uses the token."""


@frozen_value
class Audit:
    documents: int
    distinct_lines: int
    suspects: list[Suspect]
    """In rank order. Suspects that share their first reason and their example are adjacent."""
    config: dict[str, Any]
    """Config keys that would keep the suspects out."""
    lossy_config: dict[str, Any]
    """Keys that would remove more suspects, at the price of changing the text."""
    tokens: list[TokenFacts]

    def to_json(self, quote: bool) -> str:
        suspects = [
            facts._asdict() | {"reasons": reasons, "example": example if quote else None}
            for facts, reasons, example in self.suspects
        ]
        header = {"format": FORMAT, "format_version": FORMAT_VERSION}
        rows = {"suspects": suspects, "tokens": [facts._asdict() for facts in self.tokens]}
        return json.dumps(header | vars(self) | rows)

    def to_text(self, quote: bool) -> str:
        reasons = Counter(suspect.reasons[0] for suspect in self.suspects)
        summary = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        documents = "1 document" if self.documents == 1 else f"{self.documents:,} documents"
        lines = [
            f"{len(self.tokens):,} tokens, on {documents} with "
            f"{self.distinct_lines:,} distinct lines.",
            f"Suspects: {summary or 'none'}.",
        ]
        entries = groupby(self.suspects, lambda suspect: (suspect.reasons[0], suspect.example))
        for rank, ((reason, example), members) in enumerate(islice(entries, _ENTRIES_SHOWN), 1):
            tokens = list(members)
            excerpt = f": {visible(example)}" if quote and example else ""
            lines += ["", f"{rank}. {reason}{excerpt}"]
            lines += map(_row, tokens[:_TOKENS_SHOWN])
            if len(tokens) > _TOKENS_SHOWN:
                lines.append(f"    and {len(tokens) - _TOKENS_SHOWN:,} more")
        if next(entries, None):
            lines += ["", "--json lists the rest."]
        if self.config:
            lines += ["", "# To keep them out, train again with these lines in the config:"]
            lines += (f"{key}: {_as_yaml(value)}" for key, value in self.config.items())
            if "forbidden_tokens" in self.config:
                lines.append("# Keep any forbidden_tokens that the config has already.")
        for key, value in self.lossy_config.items():
            lines += ["", "# This removes every twin, but rewrites text, such as ² to 2:"]
            lines.append(f"#{key}: {_as_yaml(value)}")
        return "\n".join(lines)


def _row(suspect: Suspect) -> str:
    id, _, text, uses, documents, lines = suspect.facts
    shown = visible(text[:_CHARACTERS_SHOWN]) + ("…" if len(text) > _CHARACTERS_SHOWN else "")
    also = "".join(f"; also {reason}" for reason in suspect.reasons[1:])
    return f'    "{shown}"  id {id}, uses {uses:,}, documents {documents:,}, lines {lines:,}{also}'


def _as_yaml(value: object) -> str:
    """JSON is YAML, once the characters that YAML forbids are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
