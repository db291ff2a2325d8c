"""Extension, superwords and parity by their definitions, on top of naive BPE."""

import math
import unicodedata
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


def parity(groups, size, parallel=None, ratios=None, after=0, max_share=1, **settings):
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

    bpe.turns = Counter()
    while bpe.has_room(size):
        able = [name for name in own if bpe.best(own[name])]
        allowed = math.ceil(max_share * (bpe.turns.total() + 1))
        within = [name for name in able if bpe.turns[name] < allowed]
        if len(bpe.pairs) < after and bpe.best(whole):
            pair = bpe.best(whole)
        elif able:
            fewest = [name for name in able if bpe.turns[name] == min(bpe.turns[n] for n in able)]
            name = max(within or fewest, key=lambda name: (cost(name), first_length[name]))
            pair = bpe.best(own[name])
            bpe.turns[name] += 1
        else:
            break
        bpe.merge(pair, whole, *own.values(), *gauges.values())
    return bpe


def combined(groups, size, base=None, superwords=None, parity=None, **settings):
    """Any of the three at once. Before each new token, all text is cut and encoded afresh.

    `base` is (tokens, merges), `superwords` is (split, after, max_words), and `parity` is
    (parallel, ratios, after).
    """
    tokens, merges = base or ((), [])
    bpe = Bpe(given_tokens=tuple(tokens), **settings)
    whole = sum(map(Counter, groups.values()), Counter())
    if not base:
        bpe.start(whole)
    split, spans_from, max_words = superwords or (None, 0, 2**32)
    parallel, ratios, after = parity or (None, {}, 2**32)
    parity_from = len(bpe.tokens) + after
    is_spanning = False

    def is_known(symbol):
        return bpe.spell(symbol) in known

    def cut(counts):
        return [
            (encoded(bpe, word, merges + bpe.merges), count)
            for line, count in counts.items()
            for word in ([line] if is_spanning else split(line))
        ]

    def units(name):
        return sum(len(bpe.units(word)) * count for word, count in groups[name].items())

    def cost(name):
        words = cut((parallel or groups)[name])
        length = sum(n * (1 if is_known(s) else len(s[0])) for word, n in words for s in word)
        return length if parallel else Fraction(ratios.get(name, 1)) * length / units(name)

    def add_best(counts):
        words, missing = cut(counts), Counter()
        for symbols, count in words:
            for symbol in symbols:
                missing[symbol] += 0 if is_known(symbol) else count
        visible = [([s if is_known(s) else None for s in symbols], n) for symbols, n in words]
        character = min(+missing, key=lambda symbol: (-missing[symbol], symbol), default=None)
        pair = bpe.best(visible)
        if character and missing[character] >= pair_counts(visible)[pair]:
            bpe.tokens.append(bpe.spell(character))
        elif pair:
            bpe.merge(pair)
        return bool(character or pair)

    bpe.allows = lambda text: not is_spanning or len(text.split()) <= max_words
    while bpe.has_room(size):
        known = {*tokens, *bpe.tokens}
        is_spanning = is_spanning or len(known) >= spans_from
        tables = [whole]
        if len(bpe.tokens) >= parity_from:
            tables = [groups[name] for name in sorted(groups, key=lambda n: (-cost(n), -units(n)))]
        if not any(map(add_best, tables)):
            if is_spanning:
                break
            is_spanning = True
    return bpe


def extend_by_cuts(counts, cut, tokens, add, allows=lambda text: True, prefix=""):
    """Extension of a base without merges. `cut` gives its tokens for a word.

    It cuts as if the base had every single character that may be added.
    """
    bpe = Bpe(given_tokens=tuple(tokens), allows=allows, prefix=prefix)

    def symbol(token):
        return token.removeprefix(prefix).encode(), token != token.removeprefix(prefix), False

    words = [([symbol(token) for token in cut(word)], count) for word, count in counts.items()]
    forms = {form for word in counts for form in bpe.symbols(word.encode()) if allows(form[0])}
    forms |= {(text, False, False) for text, _, _ in forms}
    seen = {f: sum(n * word.count(f[0].decode()) for word, n in counts.items()) for f in forms}
    while len(bpe.tokens) < add:
        known = {*tokens, *bpe.tokens}
        missing = [form for form in forms if bpe.spell(form) not in known]
        character = min(missing, key=lambda form: (-seen[form], form), default=None)
        visible = [([s if bpe.spell(s) in known else None for s in word], n) for word, n in words]
        pair = bpe.best(visible)
        if character and seen[character] >= pair_counts(visible)[pair]:
            bpe.tokens.append(bpe.spell(character))
        elif pair:
            bpe.merge(pair, words)
        else:
            break
    return bpe.tokens


def joined_letters(words, categories="LM"):
    """`span: letters`: a word of letters takes each following word that is a space and letters."""

    def is_letters(text):
        return text and all(unicodedata.category(c)[0] in categories for c in text)

    spans, is_open = [], False
    for word in words:
        is_word = is_letters(word.removeprefix(" "))
        if is_open and is_word and word[0] == " ":
            spans[-1] += word
        else:
            spans.append(word)
        is_open = is_word
    return spans


def with_required(counts, required, size, **settings):
    """BPE on the required words until each is one token, and then on the corpus."""
    bpe = Bpe(**settings)
    bpe.start(Counter(counts) + Counter(required))
    words = [(bpe.symbols(word), count) for word, count in counts.items()]
    own = [(bpe.symbols(word), 1) for word in required]
    least, bpe.min_frequency = bpe.min_frequency, 0
    while pair := bpe.best(own):
        bpe.merge(pair, own, words)
    bpe.min_frequency = least
    return bpe.grow(words, size)
