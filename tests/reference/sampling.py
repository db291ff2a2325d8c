"""Threshold sampling of a word table, as docs/sizing.md defines it."""

from fractions import Fraction
from itertools import count
from math import ceil

_MASK = 2**64 - 1


def split_mix(state):
    state = (state + 0x9E3779B97F4A7C15) & _MASK
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    state = (state ^ state >> 27) * 0x94D049BB133111EB & _MASK
    return state ^ state >> 31


def chance(word):
    """A number from 0 up to 1 that depends on the word alone."""
    state = split_mix(len(word))
    for start in range(0, len(word), 8):
        state = split_mix(state ^ int.from_bytes(word[start : start + 8], "little"))
    return Fraction(state, 2**64)


def sample(counts, most_words):
    """At the lowest threshold of at most 8 significant bits that keeps so few."""
    priorities = {word: n / chance(word) for word, n in counts.items()}
    excess = sorted(priorities.values(), reverse=True)[most_words:]
    least = ceil(excess[0]) if excess else 1
    threshold = next(n for n in count(least) if len(f"{n:b}".strip("0")) <= 8)
    return {word: max(n, threshold) for word, n in counts.items() if priorities[word] > threshold}
