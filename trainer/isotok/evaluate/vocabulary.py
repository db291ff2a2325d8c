"""Measures of a vocabulary, given how often the data used each token."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from functools import cache

import numpy as np

from isotok.evaluate.report import Entry, ScriptShare, SizePoint, VocabularyMetrics
from isotok.text import unicode
from isotok.tokenizer.token_graph import TokenGraph

RENYI_ORDER = 2.5
LONGEST_SHOWN = 10
_SIZES_PER_DOUBLING = 2


def describe_tokens(graph: TokenGraph, uses: Mapping[int, int]) -> list[Entry]:
    unreachable = set(graph.unreachable())
    entries = []
    for id, token in graph.tokens.items():
        raw, count = graph.meaning(id), uses.get(id, 0)
        whole = raw.decode(errors="ignore")
        broken = len(whole.encode()) < len(raw)
        is_given, is_fallback = id in graph.file.given_ids, id in graph.file.fallback_bytes
        flags = {
            "added": is_given,
            "fallback": is_fallback,
            "unused": not (count or is_given or is_fallback),
            "unreachable": not count and id in unreachable,
            "partial_utf8": broken and len(raw) > 1,
        }
        script = "Added" if is_given else _script_of(whole)
        if is_fallback or (broken and script == "Common"):
            script = "Bytes"
        text = raw.decode(errors="backslashreplace")
        raised = tuple(flag for flag, is_so in flags.items() if is_so)
        entries.append(Entry(id, token, text, len(raw), count, script, raised))
    return entries


def measure(graph: TokenGraph, entries: list[Entry], text_bytes: int) -> VocabularyMetrics:
    unused, unreachable, partial = (
        [entry.id for entry in entries if flag in entry.flags]
        for flag in ("unused", "unreachable", "partial_utf8")
    )
    ordinary = (entry for entry in entries if entry.id not in graph.file.given_ids)
    uses = {entry.id: entry.uses for entry in entries}
    return VocabularyMetrics(
        size=len(entries),
        unused=len(unused),
        unreachable=len(unreachable),
        partial_utf8=len(partial),
        renyi_efficiency=renyi_efficiency(list(uses.values())),
        longest=heapq.nlargest(LONGEST_SHOWN, ordinary, key=lambda entry: entry.bytes),
        scripts=_script_shares(entries),
        compression_by_size=_compression_by_size(graph, uses, text_bytes),
        unreachable_ids=unreachable,
        partial_utf8_ids=partial,
    )


def renyi_efficiency(uses: list[int]) -> float | None:
    """The Rényi entropy of the tokens, over that of a vocabulary that is used evenly."""
    total = sum(uses)
    if not total or len(uses) < 2:
        return None
    moment = math.fsum((count / total) ** RENYI_ORDER for count in uses)
    return abs(math.log(moment) / (1 - RENYI_ORDER) / math.log(len(uses)))


def _compression_by_size(graph: TokenGraph, uses: Mapping[int, int], size: int) -> list[SizePoint]:
    """Estimate smaller vocabularies: drop the last token, hand its uses on, and repeat."""
    kept, total = dict(uses), sum(uses.values())
    if not total:
        return []
    points = [SizePoint(len(kept), size / total)]
    if graph.file.format == "WordLevel":  # A word that goes is still one token.
        return points
    steps = range(_SIZES_PER_DOUBLING * len(kept).bit_length())
    marks = {round(2 ** (step / _SIZES_PER_DOUBLING)) for step in steps}
    marks.add(len(kept) - len(graph.learned))
    for id in reversed(graph.learned):
        if count := kept.pop(id):
            parts = graph.replacements(id, kept)
            total += count * max(len(parts) - 1, 0)
            for part in parts:
                kept[part] += count
        if len(kept) in marks:
            points.append(SizePoint(len(kept), size / total))
    return points[::-1]


def _script_shares(entries: list[Entry]) -> list[ScriptShare]:
    tokens = Counter(entry.script for entry in entries)
    uses: Counter[str] = Counter()
    for entry in entries:
        uses[entry.script] += entry.uses
    return [
        ScriptShare(script, count, count / len(entries), uses[script] / (uses.total() or 1))
        for script, count in sorted(tokens.items(), key=lambda item: (-item[1], item[0]))
    ]


def _script_of(text: str) -> str:
    found = set(map(_script_of_character, text)) - {"Common", "Inherited"}
    return "Mixed" if len(found) > 1 else next(iter(found), "Common")


@cache
def _script_of_character(character: str) -> str:
    return (*unicode.scripts(), "Unknown")[_script_numbers()[ord(character)]]


@cache
def _script_numbers() -> bytes:
    numbers = np.full(unicode.CODE_POINTS, len(unicode.scripts()), np.uint8)
    for number, script in enumerate(unicode.scripts()):
        for first, last in unicode.ranges(script).tolist():
            numbers[first : last + 1] = number
    return numbers.tobytes()
