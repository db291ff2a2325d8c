"""Finding the matches of a pattern.

`regex` never sees the text, only the class of each character. So its own Unicode tables play no
part, and a set of thousands of ranges costs no more than a few letters.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from isotok.errors import ConfigError
from isotok.text.patterns import parser
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.reach import Reach
from isotok.text.patterns.reader import shown
from isotok.text.patterns.tree import Atomic, Chain, Choice, Node, OneOf, Repeat, can_be_empty, walk
from isotok.text.pieces import Characters, Flags, Positions

# Far more than a pattern takes unless it backtracks.
GRACE_SECONDS = 5.0
SECONDS_PER_CHARACTER = 2e-5


class Pattern:
    def __init__(self, source: str, tree: Node) -> None:
        self._source = source
        self._tree = tree

    @staticmethod
    def of(spec: Mapping[str, str]) -> Pattern:
        """From `{String: text}` or `{Regex: pattern}`."""
        [(kind, source)] = spec.items()
        return _parsed(source, kind == "Regex")

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(node.members for node in walk(self._tree) if isinstance(node, OneOf))

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._tree)

    def find(self, characters: Characters, exempt: Flags) -> tuple[Positions, Positions]:
        """The span of each match in characters, with shape [n, 2], and the text that it is in."""
        classes = self.alphabet.classes[characters.codes].astype("<u2", copy=False)
        text, offsets = str(classes.data, "utf-16-le"), characters.offsets.tolist()
        search = self._with_empty_matches if can_be_empty(self._tree) else self._compiled.finditer
        rows = np.flatnonzero(~exempt)
        spans: list[tuple[int, int]] = []
        totals = [0]
        for row in rows.tolist():
            start, stop = offsets[row], offsets[row + 1]
            allowed = GRACE_SECONDS + (stop - start) * SECONDS_PER_CHARACTER
            try:
                spans += [match.span() for match in search(text[start:stop], timeout=allowed)]
            except (TimeoutError, MemoryError):
                raise self._too_slow(characters.codes[start:stop]) from None
            totals.append(len(spans))
        parents = np.repeat(rows, np.diff(totals))
        found = np.fromiter(chain.from_iterable(spans), np.int64, 2 * len(spans)).reshape(-1, 2)
        return found + characters.offsets[parents, None], parents

    def _with_empty_matches(self, text: str, timeout: float) -> Iterator[Any]:
        """The loader skips an empty match that touches the last match, and moves on a character."""
        deadline, at, last_end = time.process_time() + timeout, 0, -1
        while at <= len(text):
            left = max(deadline - time.process_time(), 0)
            if not (match := self._compiled.search(text, at, timeout=left)):
                return
            if match.end() == last_end:
                at += 1
            else:
                at = last_end = match.end()
                yield match

    @cached_property
    def _compiled(self) -> Any:
        import regex

        return regex.compile(self._spell(self._tree), regex.V0)

    def _spell(self, node: Node) -> str:
        match node:
            case OneOf(members):
                classes = "".join(f"\\u{n:04x}" for n in self.alphabet.classes_in(members))
                return f"[{classes}]" if classes else r"\uffff"
            case Chain(parts):
                return "".join(map(self._spell, parts))
            case Choice(parts):
                return f"(?:{'|'.join(map(self._spell, parts))})"
            case Repeat(body, least, most, lazy):
                upper = "" if most is None else most
                return f"(?:{self._spell(body)}){{{least},{upper}}}{'?' * lazy}"
            case Atomic(body):
                return f"(?>{self._spell(body)})"
        opening = "<" * (node.direction == "behind") + "=!"[node.negated]
        return f"(?{opening}{self._spell(node.body)})"

    def _too_slow(self, codes: Any) -> ConfigError:
        start = "".join(map(chr, codes[:40].tolist()))
        return ConfigError(
            f"The pattern {shown(self._source)} timed out on a text of {len(codes):,} characters "
            f"that starts {start!r}: it backtracks too much. Rewrite nested or overlapping "
            "repeats such as `(a+)+`, or make them possessive (`a++`)."
        )


@lru_cache(maxsize=32)
def _parsed(source: str, is_regex: bool) -> Pattern:
    return Pattern(source, parser.parse(source) if is_regex else parser.literal(source))
