"""How two vocabularies differ: tokens gained and lost, moved ids, merges and scores."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import asdict
from itertools import zip_longest

from isotok.common.frozen import frozen_value
from isotok.evaluate.report import Entry
from isotok.evaluate.vocabulary import describe_tokens
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph


@frozen_value
class Move:
    token: str
    a: int
    b: int


@frozen_value
class Rename:
    id: int
    a: str
    b: str


@frozen_value
class VocabularyChange:
    kept: int
    """The tokens that both have, whether or not they moved."""
    gained: dict[str, list[str]]
    """By script, the text of the tokens that only b has, in the order of their ids."""
    lost: dict[str, list[str]]
    moved: list[Move]
    first_different_merge: int | None
    rescored: int
    """The number of Unigram tokens that both have, but with different scores."""
    reflagged: list[str]
    """Tokens that both have, but that are added, special or stripped in only one."""
    renamed: list[Rename]
    """The added tokens with a new text at the same id, if no other token differs."""


def compare_vocabularies(a: Tokenizer, b: Tokenizer) -> VocabularyChange:
    by_text = _notation(a) != _notation(b)
    ours, theirs = _entries(a, by_text), _entries(b, by_text)
    kept = [(entry, theirs[key]) for key, entry in ours.items() if key in theirs]
    flags = [{id: asdict(token) for token, id in side.parsed.added.items()} for side in (a, b)]
    return VocabularyChange(
        kept=len(kept),
        gained=_by_script(entry for key, entry in theirs.items() if key not in ours),
        lost=_by_script(entry for key, entry in ours.items() if key not in theirs),
        moved=[Move(one.text, one.id, other.id) for one, other in kept if one.id != other.id],
        first_different_merge=None if by_text else _first_different_merge(a, b),
        rescored=_rescored(a, b),
        reflagged=[x.text for x, y in kept if flags[0].get(x.id) != flags[1].get(y.id)],
        renamed=_renamed(a, b),
    )


def _renamed(a: Tokenizer, b: Tokenizer) -> list[Rename]:
    ours, theirs = a.parsed.tokens, b.parsed.tokens
    if ours.keys() != theirs.keys():
        return []
    changed = [Rename(id, token, theirs[id]) for id, token in ours.items() if token != theirs[id]]
    added = {*a.parsed.added.values(), *b.parsed.added.values()}
    return changed if all(one.id in added and one.a not in b.parsed.ids for one in changed) else []


def _notation(tokenizer: Tokenizer) -> tuple[object, ...]:
    return tokenizer.pipeline.byte_level, tokenizer.parsed.prefix, tokenizer.parsed.suffix


def _entries(tokenizer: Tokenizer, by_text: bool) -> dict[Hashable, Entry]:
    """The tokens, keyed by their spelling, or with `by_text` by the text that they stand for."""
    graph = TokenGraph.of(tokenizer.parsed)
    entries: dict[Hashable, Entry] = {}
    for entry in describe_tokens(graph, dict.fromkeys(graph.tokens, 1)):
        key: Hashable = graph.meanings[entry.id] if by_text else entry.token
        while key in entries:  # Such as `ing` and `##ing`, or `a` and its fallback byte.
            key = (key,)
        entries[key] = entry
    return entries


def _by_script(entries: Iterable[Entry]) -> dict[str, list[str]]:
    scripts = defaultdict(list)
    for entry in entries:
        scripts[entry.script].append(entry.text)
    return dict(sorted(scripts.items(), key=lambda item: (-len(item[1]), item[0])))


def _first_different_merge(a: Tokenizer, b: Tokenizer) -> int | None:
    if not a.parsed.format == b.parsed.format == "BPE":
        return None
    pairs = zip_longest(*(map(tuple, side.parsed.model["merges"]) for side in (a, b)))
    return next((rank for rank, (one, other) in enumerate(pairs) if one != other), None)


def _rescored(a: Tokenizer, b: Tokenizer) -> int:
    if not a.parsed.format == b.parsed.format == "Unigram":
        return 0
    scores = dict(b.parsed.model["vocab"])
    return sum(scores.get(piece, score) != score for piece, score in a.parsed.model["vocab"])
