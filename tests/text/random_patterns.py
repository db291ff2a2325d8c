"""Seeded patterns that use all the syntax there is, over a few characters."""

import random

CHARACTERS = "aabbAk\u212aé1² \n\r'-]_"

_SYNTAX = r"""
a a b b A k é 1 . \s \S \w \W \d \D \h \n \- \x20 \x61 \x{e9} \u0041 \R { } ] \p{L} \P{Lu} \p{^Ll}
\p{Latin} \p{Word} [ab] [^a] [a-k] [^a-k\s] []a] [a-] [\w] [^\W\d] [[:alpha:]] [[:^space:]-] [\r\n]
[a-z&&[^b]] [a[1é]] [^[^A]] [\x00-\x7f] [[:punct:]]

^ $ \A \z \Z \b \B

? * + ?? *? +? ?+ *+ ++ {2} {1,2} {,2} {2,} {1,2}? {0}

( (?: (?> (?i: (?m: (?-i: (?= (?! (?<= (?<! (?<n>
"""
_SETS, _ANCHORS, _COUNTS, _GROUPS = (kind.split() for kind in _SYNTAX.split("\n\n"))


def pattern(seed):
    dice = random.Random(seed)
    return dice.choice(["", "", "", "(?i)"]) + _choice(dice, depth=0)


def texts(seed, count):
    dice = random.Random(seed)
    return ["".join(dice.choices(CHARACTERS, k=dice.randint(0, 16))) for _ in range(count)]


def _choice(dice, depth):
    return "|".join(
        "".join(_part(dice, depth) for _ in range(dice.choice([1, 1, 2, 3])))
        for _ in range(dice.choice([1, 1, 2, 3]))
    )


def _part(dice, depth):
    roll = dice.random()
    if roll < 0.08:
        return dice.choice(_ANCHORS)
    if roll < 0.25 and depth < 2:
        body = f"{dice.choice(_GROUPS)}{_choice(dice, depth + 1)})"
    else:
        body = dice.choice(_SETS)
    return body + (dice.choice(_COUNTS) if dice.random() < 0.35 else "")
