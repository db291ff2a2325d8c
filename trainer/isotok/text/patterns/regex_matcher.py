"""Matching with the `regex` package, as an independent check of the native matcher.

`regex` never sees the text, only the class of each character. So its own Unicode tables play no
part, and a set of thousands of ranges costs no more than a few letters.
"""

import time
from collections.abc import Iterator

import numpy as np

from isotok.common.strings import Strings
from isotok.errors import ConfigError
from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.tree import Alternation, Atomic, Chain, Node, OneOf, Repeat
from isotok.text.unicode import Characters, Flags, Positions

# Far more than a pattern takes unless it backtracks.
GRACE_SECONDS = 5.0
SECONDS_PER_CHARACTER = 1e-4


class RegexMatcher:
    def __init__(self, tree: Node, alphabet: Alphabet, complaint: str) -> None:
        import regex  # Not at the top, for start-up's sake.

        self._alphabet = alphabet
        self._complaint = complaint
        self._compiled = regex.compile(self._source(tree), regex.V0)

    def find(self, texts: Strings, exempt: Flags) -> tuple[Positions, Positions]:
        """Where in the content each match begins and ends, and the text that it is in."""
        characters = Characters(texts)
        classes = self._alphabet.classes[characters.codes].astype("<u2", copy=False)
        as_classes, offsets = str(classes.data, "utf-16-le"), characters.offsets.tolist()
        bounds: list[int] = []
        parents = []
        for row in np.flatnonzero(~exempt).tolist():
            for begin, end in self._spans(as_classes[offsets[row] : offsets[row + 1]]):
                bounds += [offsets[row] + begin, offsets[row] + end]
                parents.append(row)
        return characters.positions[np.array(bounds, np.int64)], np.array(parents, np.int64)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """As in `tokenizers`, an empty match right after another match is skipped."""
        deadline = time.monotonic() + GRACE_SECONDS + len(text) * SECONDS_PER_CHARACTER
        at, last_end = 0, -1
        while at <= len(text):
            try:
                match = self._compiled.search(text, at, timeout=max(deadline - time.monotonic(), 0))
            except (TimeoutError, MemoryError):
                raise ConfigError(self._complaint) from None
            if match is None:
                return
            if match.end() == last_end:
                at += 1
            else:
                at = last_end = match.end()
                yield match.span()

    def _source(self, node: Node) -> str:
        match node:
            case OneOf(members):
                classes = np.flatnonzero(self._alphabet.classes_in(members))
                return "[" + "".join(f"\\u{n:04x}" for n in classes.tolist() or [0xFFFF]) + "]"
            case Chain(parts):
                return "".join(map(self._source, parts))
            case Alternation(parts):
                return f"(?:{'|'.join(map(self._source, parts))})"
            case Repeat(body, least, most, lazy):
                upper = "" if most is None else most
                greedy = f"(?:{self._source(body)}){{{least},{upper}}}"
                return f"{greedy}?" if lazy else greedy
            case Atomic(body):
                return f"(?>{self._source(body)})"
        direction = "<" if node.direction == "behind" else ""
        sign = "!" if node.negated else "="
        return f"(?{direction}{sign}{self._source(node.body)})"
