"""Measures of a vocabulary, given how often the data used each token."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache, reduce
from itertools import compress, islice, product

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import offsets_of
from isotok.evaluate.entries import Entries
from isotok.evaluate.report import ScriptShare, SizePoint, VocabularyMetrics
from isotok.text import unicode
from isotok.tokenizer_file.token_graph import TokenGraph

RENYI_ORDER = 2.5
LONGEST_SHOWN = 10
_SIZES_PER_DOUBLING = 2


def describe_tokens(graph: TokenGraph, uses: Mapping[int, int]) -> Entries:
    ids, raws = list(graph.tokens), list(graph.meanings.values())
    counts, lengths = [uses.get(id, 0) for id in ids], list(map(len, raws))
    texts = [raw.decode("utf-8", "backslashreplace") for raw in raws]
    # An escape is longer than the byte that it stands for.
    is_broken = np.fromiter(map(len, map(str.encode, texts)), np.int64) > lengths
    wholes = texts.copy()
    for row in np.flatnonzero(is_broken).tolist():
        wholes[row] = raws[row].decode(errors="ignore")
    numbers, is_used = np.array(ids), np.array(counts, np.bool_)
    is_given, is_fallback, is_unreachable = (
        np.isin(numbers, list(some))
        for some in (
            graph.file.given_ids,
            graph.file.fallback_bytes,
            graph.unreachable_among(set(compress(ids, (~is_used).tolist()))),
        )
    )
    flags = {
        "added": is_given,
        "fallback": is_fallback,
        "unused": ~(is_used | is_given | is_fallback),
        "unreachable": is_unreachable,
        "partial_utf8": is_broken & (np.array(lengths) > 1),
    }
    choices = [tuple(compress(flags, bits)) for bits in product((0, 1), repeat=len(flags))]
    raised = map(choices.__getitem__, reduce(lambda a, b: 2 * a + b, flags.values()).tolist())

    scripts = _scripts_of(wholes)
    scripts[is_given] = "Added"
    scripts[is_fallback | (is_broken & (scripts == "Common"))] = "Bytes"
    tokens = list(graph.tokens.values())
    return Entries(ids, tokens, texts, lengths, counts, scripts.tolist(), list(raised))


def measure(graph: TokenGraph, entries: Entries, text_bytes: int) -> VocabularyMetrics:
    flagged = list(compress(zip(entries.ids, entries.flags, strict=True), entries.flags))
    unused, unreachable, partial = (
        [id for id, flags in flagged if flag in flags]
        for flag in ("unused", "unreachable", "partial_utf8")
    )
    by_length = np.argsort(np.negative(entries.bytes), kind="stable")
    ordinary = (row for row in by_length if entries.ids[row] not in graph.file.given_ids)
    uses = dict(zip(entries.ids, entries.uses, strict=True))
    return VocabularyMetrics(
        size=len(entries),
        unused=len(unused),
        unreachable=len(unreachable),
        partial_utf8=len(partial),
        renyi_efficiency=renyi_efficiency(entries.uses),
        longest=list(entries.take(islice(ordinary, LONGEST_SHOWN))),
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
    moment = math.fsum((count / total) ** RENYI_ORDER for count in uses if count)
    return abs(math.log(moment) / (1 - RENYI_ORDER) / math.log(len(uses)))


def _compression_by_size(graph: TokenGraph, uses: Mapping[int, int], size: int) -> list[SizePoint]:
    """Estimate smaller vocabularies: drop the last token, hand its uses on, and repeat."""
    kept, total = dict(uses), sum(uses.values())
    if not total:
        return []
    points = [SizePoint(len(kept), size / total)]
    if graph.file.format == "WordLevel":  # A dropped word is still one token, the unknown one.
        return points
    steps = range(_SIZES_PER_DOUBLING * len(kept).bit_length())
    marks = {round(2 ** (step / _SIZES_PER_DOUBLING)) for step in steps}
    marks.add(len(kept) - len(graph.learned))
    for id in reversed(graph.learned):
        if count := kept.pop(id):
            parts = graph.replacements(id, kept)
            total += count * (len(parts) - 1) if parts else 0
            for part in parts:
                kept[part] += count
        if len(kept) in marks:
            points.append(SizePoint(len(kept), size / total))
    return points[::-1]


def _script_shares(entries: Entries) -> list[ScriptShare]:
    tokens = Counter(entries.scripts)
    uses = dict.fromkeys(tokens, 0)
    for script, count in zip(entries.scripts, entries.uses, strict=True):
        uses[script] += count
    total = sum(uses.values()) or 1
    return [
        ScriptShare(script, count, count / len(entries), uses[script] / total)
        for script, count in sorted(tokens.items(), key=lambda item: (-item[1], item[0]))
    ]


def _scripts_of(texts: list[str]) -> NDArray[np.object_]:
    """The script of each text's letters: Mixed if there are several, Common if there is none."""
    names = ["Common", *unicode.scripts(), "Unknown", "Mixed"]
    # A space after each text gives even an empty one a character, of no script.
    codes = np.frombuffer(" ".join([*texts, ""]).encode("utf-32-le"), "<u4")
    numbers = _script_numbers()[codes]
    starts = offsets_of(np.fromiter(map(len, texts), np.int64) + 1)[:-1]
    highest = np.maximum.reduceat(numbers, starts)
    lowest = np.minimum.reduceat(np.where(numbers, numbers, len(names)), starts)
    return np.array(names, object)[np.where(lowest < highest, len(names) - 1, highest)]


@cache
def _script_numbers() -> NDArray[np.int16]:
    """The number of each code point's script, from 1. Code points that all scripts use get 0."""
    numbers = np.full(unicode.CODE_POINTS, len(unicode.scripts()) + 1, np.int16)
    for number, script in enumerate(unicode.scripts(), 1):
        for first, last in unicode.ranges(script).tolist():
            numbers[first : last + 1] = 0 if script in ("Common", "Inherited") else number
    return numbers
