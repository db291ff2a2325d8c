"""Pruning from its definition: price every token afresh, drop the cheapest, and repeat.

Each function takes the `model` of a tokenizer.json, the uses of all tokens by their spelling, and
the tokens that must stay. It gives the tokens that are left.
"""

from itertools import pairwise

from tests.reference.unigram import cuts


def prune(uses, size, order, parts_of, may_go):
    """Of equals, the earlier in `order` goes."""
    uses = dict(uses)
    while len(uses) > size:
        candidates = [token for token in order if token in uses and may_go(token, uses)]
        token = min(candidates, key=lambda t: uses[t] and uses[t] * (len(parts_of(t, uses)) - 1))
        for part in parts_of(token, uses):
            uses[part] += uses[token]
        del uses[token]
    return set(uses)


def prune_bpe(model, uses, fixed, size):
    ranks = {tuple(pair): rank for rank, pair in enumerate(model["merges"])}

    def last_merge(token):
        symbols = list(token)
        while len(symbols) > 2:
            _, at = min((ranks.get(p, len(ranks)), at) for at, p in enumerate(pairwise(symbols)))
            symbols[at : at + 2] = [symbols[at] + symbols[at + 1]]
        return tuple(symbols)

    made_of = {t: last_merge(t) for t in uses if len(t) > 1 and t not in fixed}
    order = sorted(made_of, key=lambda token: -ranks[made_of[token]])
    if model["byte_fallback"]:
        order += [t for t in reversed(uses) if len(t) == 1 and not t.isascii() and t != "▁"]

    def parts_of(token, kept):
        return made_of.get(token) or [f"<0x{byte:02X}>" for byte in token.encode()]

    def is_leaf(token, kept):
        return not any(token in parts for whole, parts in made_of.items() if whole in kept)

    return prune(uses, size, order, parts_of, is_leaf)


def prune_unigram(model, uses, fixed, size):
    scores = dict(model["vocab"])
    learned = [token for token in uses if len(token) > 1 and token not in fixed]

    def score(cut):
        return sum(scores[part] for part in cut)

    def parts_of(token, kept):
        # Of equal cuts, a loader takes the one with the longest pieces at its end.
        others = cuts(token, kept.keys() - {token})
        return max(others, key=lambda cut: (score(cut), [len(part) for part in reversed(cut)]))

    # A piece that its parts outscore is never used.
    beaten = {token for token in learned if score(parts_of(token, uses)) > scores[token]}
    uses = {token: count for token, count in uses.items() if token not in beaten}
    order = sorted(learned, key=scores.get, reverse=True)[::-1]
    return prune(uses, size, order, parts_of, lambda token, kept: True)


def prune_wordpiece(model, uses, fixed, size):
    def parts_of(token, kept):
        others, parts, rest = kept.keys() - {token}, [], token
        while rest != "##":
            parts.append(max((t for t in others if rest.startswith(t) and t.strip("#")), key=len))
            rest = "##" + rest[len(parts[-1]) :]
        return parts

    learned = [t for t in uses if len(t.removeprefix("##")) > 1 and t not in fixed]
    return prune(uses, size, learned[::-1], parts_of, lambda token, kept: True)
