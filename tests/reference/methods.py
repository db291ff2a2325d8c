"""Extension, superwords and parity by their definitions, on top of naive BPE."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

from tests.reference.bpe import Bpe, joined, pair_counts


def encoded(bpe, word, merges):
    """Apply the earliest merge, leftmost first, until none applies."""
    ranks = {tuple(pair): rank for rank, pair in enumerate(merges)}
    symbols = bpe.symbols(word)
    while found := [
        (ranks[spelled], at)
        for at, pair in enumerate(pairwise(symbols))
        if (spelled := tuple(map(bpe.spell, pair))) in ranks
    ]:
        _, at = min(found)
        symbols[at : at + 2] = [joined(*symbols[at : at + 2])]
    return symbols


def extend(counts, tokens, merges, add, allows=lambda text: True, **settings):
    """Each new token is the commonest of the missing characters and the pairs of known tokens."""
    bpe = Bpe(given_tokens=tuple(tokens), allows=allows, **settings)
    words = [(encoded(bpe, word, merges), count) for word, count in counts.items()]
    while len(bpe.tokens) < add:
        known, missing, visible = {*tokens, *bpe.tokens}, Counter(), []
        for symbols, count in words:
            visible.append(([s if bpe.spell(s) in known else None for s in symbols], count))
            for symbol in symbols:
                if bpe.spell(symbol) not in known and allows(symbol[0]):
                    missing[symbol] += count
        character = min(missing, key=lambda symbol: (-missing[symbol], symbol), default=None)
        pair = bpe.best(visible)
        if character and missing[character] >= pair_counts(visible)[pair]:
            bpe.tokens.append(bpe.spell(character))
        elif pair:
            bpe.merge(pair, words)
        else:
            break
    return bpe


def superwords(lines, split, size, after, max_words, **settings):
    """`split` gives the words of a line."""
    counts = Counter()
    for line, count in lines.items():
        for word in split(line):
            counts[word] += count
    bpe = Bpe(byte_level=True, **settings).train(counts, after)
    bpe.allows = lambda text: len(text.split()) <= max_words
    return bpe.grow([(encoded(bpe, line, bpe.merges), n) for line, n in lines.items()], size)


def parity(groups, size, parallel=None, ratios=None, after=0, **settings):
    """`groups` and `parallel` give word counts by name."""
    bpe = Bpe(**settings)
    whole = bpe.start(sum(map(Counter, groups.values()), Counter()))

    def spelled(tables):
        return {name: [(bpe.symbols(w), n) for w, n in tables[name].items()] for name in tables}

    def length(words):
        return sum(len(symbols) * count for symbols, count in words)

    own, gauges = spelled(groups), spelled(parallel or {})
    first_length = {name: length(own[name]) for name in own}

    def cost(name):
        if parallel:
            return length(gauges[name])
        return Fraction((ratios or {}).get(name, 1)) * length(own[name]) / first_length[name]

    while bpe.has_room(size):
        neediest = sorted(own, key=lambda name: (-cost(name), -first_length[name]))
        tables = [whole] * (len(bpe.pairs) < after) + [own[name] for name in neediest]
        pair = next(filter(None, map(bpe.best, tables)), None)
        if pair is None:
            break
        bpe.merge(pair, whole, *own.values(), *gauges.values())
    return bpe
