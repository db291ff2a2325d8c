"""`forbidden_tokens`: what no learned token may contain."""

import re
from collections.abc import Callable

import numpy as np

from isotok.common.frozen import frozen_value
from isotok.common.strings import Strings
from isotok.text.patterns import Pattern, parser
from isotok.text.patterns.tree import Alternation

_SPACE_MARK = "▁".encode()


@frozen_value
class Forbidden:
    texts: tuple[str, ...]
    patterns: tuple[str, ...]

    def rule(self) -> Callable[[bytes], bool]:
        """A test of whether a token's raw text is allowed. A ▁ also matches as a space."""
        texts = re.compile(b"|".join(re.escape(text.encode()) for text in self.texts) or b"(?!)")
        # Each matcher has a table of all characters, so the patterns are joined into one.
        trees = tuple(parser.parse(pattern, True) for pattern in self.patterns)
        matcher = Pattern("forbidden_tokens", Alternation(trees)).matcher if trees else None
        not_exempt = np.zeros(1, np.bool_)

        def is_clean(raw: bytes) -> bool:
            if texts.search(raw):
                return False
            if matcher is None:
                return True
            text = Strings.of([raw.decode(errors="replace")])
            return not len(matcher.find(text, not_exempt)[0])

        return lambda raw: all(map(is_clean, {raw, raw.replace(_SPACE_MARK, b" ")}))
