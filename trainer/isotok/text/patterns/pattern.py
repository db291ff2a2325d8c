"""One pattern, and all that is derived from it when first needed."""

from __future__ import annotations

from functools import cached_property, lru_cache

from isotok import _core
from isotok.text.patterns import parser, program
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.reach import Reach
from isotok.text.patterns.reader import shown_pattern
from isotok.text.patterns.regex_matcher import RegexMatcher
from isotok.text.patterns.tree import Node, OneOf, can_be_empty, walk
from isotok.text.spec_values import PatternSpec


class Pattern:
    def __init__(self, source: str, tree: Node) -> None:
        self.tree = tree
        self.can_be_empty = can_be_empty(tree)
        self._complaint = (
            f"The pattern {shown_pattern(source)} timed out: it backtracks too much on this text. "
            "Rewrite nested or overlapping repeats such as `(a+)+`, or make them possessive."
        )

    @staticmethod
    def of(spec: PatternSpec) -> Pattern:
        """The pattern for `{String: text}` or `{Regex: pattern}`."""
        [(kind, source)] = spec.items()
        return _parsed(source, kind == "Regex")

    @cached_property
    def matcher(self) -> _core.Matcher:
        instructions, members = program.assemble(self.tree, self._alphabet)
        return _core.Matcher(instructions, self._alphabet.classes, members, self._complaint)

    @cached_property
    def on_regex(self) -> RegexMatcher:
        return RegexMatcher(self.tree, self._alphabet, self._complaint)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.tree)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(node.members for node in walk(self.tree) if isinstance(node, OneOf))


@lru_cache(maxsize=32)
def _parsed(source: str, is_regex: bool) -> Pattern:
    return Pattern(source, parser.parse(source, is_regex))
