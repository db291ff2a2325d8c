"""All that differs between two tokenizers, as data and as text."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Self

from isotok.common.formatting import columns, quantity, visible
from isotok.common.frozen import frozen_value
from isotok.inspection.diff.causes import (
    OptionChange,
    SourceChange,
    changed_options,
    changed_sources,
)
from isotok.inspection.diff.documents import DocumentChange
from isotok.inspection.diff.vocabularies import VocabularyChange, compare_vocabularies
from isotok.inspection.records import Provenance

FORMAT = "isotok-diff"
FORMAT_VERSION = 1

_ROWS, _EXAMPLES, _WIDTH = 25, 3, 48


@frozen_value
class Diff:
    equal: bool
    """Whether tokenizer.json, the roles and the chat template say the same."""
    options: list[OptionChange]
    sources: list[SourceChange] | None
    """None unless both folders have a run.json."""
    same_words: bool | None
    """Whether both were learned from the same word table.

    None unless isotok trained both, and their manifests are of one version.
    """
    notes: list[str]
    vocabulary: VocabularyChange
    data: DocumentChange | None = None

    @classmethod
    def between(cls, a: Provenance, b: Provenance) -> Self:
        said = [(s.tokenizer.parsed.document, s.tokenizer.parsed.roles) for s in (a, b)]
        tables = [side.manifest.get("word_table_xxh3") for side in (a, b)]
        are_comparable = all(tables) and not _versions_differ(a, b)
        return cls(
            equal=said[0] == said[1] and a.tokenizer.chat_template == b.tokenizer.chat_template,
            options=changed_options(a, b),
            sources=changed_sources(a.record, b.record) if a.record and b.record else None,
            same_words=tables[0] == tables[1] if are_comparable else None,
            notes=list(_notes(a, b)),
            vocabulary=compare_vocabularies(a.tokenizer, b.tokenizer),
        )

    def to_json(self) -> str:
        report = asdict(self)
        if self.data:
            report["data"]["share"] = self.data.changed / self.data.documents
        return json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION} | report, indent=2)

    def to_text(self) -> str:
        """The sections that have something to say. Long lists are cut short."""
        words = {True: "They learned from the same words.", False: "Their word tables differ."}
        sections = {
            "Options": _cut([_option(change) for change in self.options]),
            "Sources": [
                *_cut([_source(change) for change in self.sources or ()]),
                *([] if self.equal or self.same_words is None else [words[self.same_words]]),
                *([] if self.equal else self.notes),
            ],
            "Vocabulary": [] if self.equal else list(_vocabulary(self.vocabulary)),
            "Data": [_data(self.data)] if self.data else [],
        }
        return "".join(
            f"\n\n{title}" + "".join(f"\n  {visible(line)}" for line in lines)
            for title, lines in sections.items()
            if lines
        )


def _versions_differ(a: Provenance, b: Provenance) -> bool:
    return len({side.manifest["format_version"] for side in (a, b) if side.manifest}) > 1


def _notes(a: Provenance, b: Provenance) -> Iterator[str]:
    if _versions_differ(a, b):
        yield "Their word tables are not compared: releases up to 0.2.0 took another hash of them."
    if not (a.record and b.record):
        yield "Sources are compared only if both folders have a run.json."
    elif not (a.record.pipeline and b.record.pipeline):
        yield "A run.json of isotok 0.1.0 has no content hashes, so only sizes are compared."
    elif a.record.pipeline != b.record.pipeline:
        splits = [
            [side.tokenizer.parsed.document.get(key) for key in ("normalizer", "pre_tokenizer")]
            for side in (a, b)
        ]
        added = [side.tokenizer.parsed.document.get("added_tokens") for side in (a, b)]
        only_added = splits[0] == splits[1] and added[0] != added[1]
        cause = "Their special tokens differ" if only_added else "They split text differently"
        yield f"{cause}, so only the sizes of the sources are compared."


def _option(change: OptionChange) -> str:
    a, b = (
        "(not set)" if v is None else json.dumps(v, ensure_ascii=False)
        for v in (change.a, change.b)
    )
    # Long values, such as patterns, are shown from just before the place where they part.
    same = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), 0)
    start = max(same - _WIDTH // 4, 0) if max(len(a), len(b)) > _WIDTH else 0
    a, b = (
        ("..." if start else "")
        + text[start:][:_WIDTH]
        + ("..." if len(text) > start + _WIDTH else "")
        for text in (a, b)
    )
    return f"{change.key}: {a} -> {b}"


def _source(change: SourceChange) -> str:
    name = f"{change.source}, group {change.group}" if change.group else change.source
    sizes = " -> ".join(dict.fromkeys(_size(side) for side in (change.a, change.b) if side))
    what = {
        "only in a": f"only in the first ({sizes})",
        "only in b": f"only in the second ({sizes})",
        "content": f"other content ({sizes})",
        "options": "the same content",
    }[change.change]
    return "; ".join([f"{name}: {what}", *map(_option, change.options)])


def _size(side: dict[str, Any]) -> str:
    if "bytes" not in side:
        return str(side["content_hash"])
    documents = quantity(side["documents"], "document" if side["documents"] == 1 else "documents")
    return f"{documents}, {side['bytes']:,} bytes"


def _vocabulary(change: VocabularyChange) -> Iterator[str]:
    gained, lost = (sum(map(len, side.values())) for side in (change.gained, change.lost))
    yield f"{gained:,} gained, {lost:,} lost, {change.kept:,} kept, {len(change.moved):,} moved"
    rows = [("SCRIPT", "GAINED", "LOST")] + [
        (script, _some(change.gained.get(script, [])), _some(change.lost.get(script, [])))
        for script in change.gained | change.lost
    ]
    if change.renamed:
        yield from _cut([f"Renamed id {one.id}: {one.a!r} -> {one.b!r}" for one in change.renamed])
    elif gained or lost:
        yield from _cut(columns(rows, left=3).split("\n"))
    if change.moved:
        moves = (f"{_quoted(move.token)} {move.a} -> {move.b}" for move in change.moved[:_EXAMPLES])
        yield f"The first to move: {', '.join(moves)}"
    if change.first_different_merge is not None:
        yield f"The first {change.first_different_merge:,} merges are the same."
    if change.rescored:
        yield f"Pieces with another score: {change.rescored:,}"
    if change.reflagged:
        yield f"Added tokens with other flags: {_some(change.reflagged)}"


def _some(tokens: list[str]) -> str:
    return " ".join([f"{len(tokens):,}", *map(_quoted, tokens[:_EXAMPLES])])


def _quoted(token: str) -> str:
    """A token in quotes. `repr` would double the backslash of an escaped byte."""
    return f"'{visible(token[:20])}'"


def _data(change: DocumentChange) -> str:
    return (
        f"The ids of {change.changed:,} of {change.documents:,} documents change "
        f"({change.changed / change.documents:.1%}). Tokens: {change.tokens_a:,} -> "
        f"{change.tokens_b:,}"
    )


def _cut(lines: list[str]) -> list[str]:
    more = len(lines) - _ROWS
    if more <= 0:
        return lines
    return [*lines[:_ROWS], f"and {more:,} more, which `isotok diff --json` lists"]
