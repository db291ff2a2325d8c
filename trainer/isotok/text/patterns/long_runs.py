"""Large counts, such as that of `\\p{N}{1,510}`, which would give an automaton too many states.

Such a count changes no match in a text that has no run of that length. So the automaton is compiled
without the count, and the rare text that has such a run goes to a slower scanner.
"""

from dataclasses import replace

from isotok.text.patterns.tree import Alternation, Chain, Node, OneOf, Repeat
from isotok.text.unicode import Ranges

LARGEST_COUNT = 90
"""A split like o200k's with this count just fits the 255 notes that an automaton may have."""

Limits = list[tuple[Ranges, int]]
"""Sets of characters, each with the length of the longest run that a pattern counts."""


def without_large_counts(node: Node, limits: Limits) -> Node:
    """The same tree with no upper bound on long runs. Each bound is added to `limits`."""
    match node:
        case OneOf():
            return node
        case Repeat(OneOf(members), most=int(most)) if most > LARGEST_COUNT:
            limits.append((members, most))
            return replace(node, most=None)
        case Chain(parts) | Alternation(parts):
            return replace(node, parts=tuple(without_large_counts(part, limits) for part in parts))
    return replace(node, body=without_large_counts(node.body, limits))
