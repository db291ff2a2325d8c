"""Learning for the fewest tokens, by docs/internals/unigram.md. Every loss is a new search."""

from collections import Counter
from functools import cache
from itertools import combinations


def shortest_cut(word, pieces, without=None):
    """The spans of the fewest pieces, longest first among equals, that avoid one span."""

    @cache
    def rest(start):
        if start == len(word):
            return ()
        spans = [(start, end) for end in range(len(word), start, -1)]
        # A character outside the alphabet stands alone.
        spans = [s for s in spans if word[s[0] : s[1]] in pieces or s[1] == start + 1]
        cuts = [(span, *rest(span[1])) for span in spans if span != without]
        return min(cuts, key=len)

    return rest(0)


def tally(words, pieces):
    uses, losses = Counter(), Counter()
    for word, count in words.items():
        cut = shortest_cut(word, pieces)
        for start, end in cut:
            uses[word[start:end]] += count
            if end - start > 1:
                extra = len(shortest_cut(word, pieces, (start, end))) - len(cut)
                losses[word[start:end]] += count * extra
    return uses, losses


def gains(words, pieces, others):
    saved = Counter()
    for word, count in words.items():
        now = len(shortest_cut(word, pieces))
        for start, end in combinations(range(len(word) + 1), 2):
            if word[start:end] in others:
                around = shortest_cut(word[:start], pieces) + shortest_cut(word[end:], pieces)
                saved[word[start:end]] += count * max(0, now - len(around) - 1)
    return +saved


def train(words, candidates, wanted):
    """The uses of the candidates that are chosen. They come in the order of merging."""

    def best(values, count):
        order = sorted(values, key=lambda p: (-values[p], len(p), candidates.index(p)))
        return set(order[:count])

    kept = set(candidates[:wanted])
    for percent in (25, 15, 10, 5):
        added = best(gains(words, kept, set(candidates) - kept), wanted * percent // 100 + 1)
        kept |= added
        for size in (wanted + len(added) // 3, wanted):
            uses, losses = tally(words, kept)
            kept = best({piece: 8 * losses[piece] + uses[piece] for piece in kept}, size)
    uses, _ = tally(words, kept)
    return {piece: uses[piece] for piece in candidates if piece in kept}
