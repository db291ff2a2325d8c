"""A position in the text of a pattern, and errors that point at it."""

import re
from typing import NoReturn

from isotok.errors import ConfigError

MAX_NESTING = 32


class Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.at = 0

    def take(self, expected: str) -> re.Match[str] | None:
        """Move past a match of `expected`, if there is one here."""
        if match := re.compile(expected, re.DOTALL | re.ASCII).match(self.source, self.at):
            self.at = match.end()
        return match

    def sees(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.at)

    @property
    def is_done(self) -> bool:
        return self.at == len(self.source)

    def character(self) -> str:
        if self.is_done:
            self.refuse("it ends too soon. Close every group, class and escape.")
        self.at += 1
        return self.source[self.at - 1]

    def check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self.refuse(f"it nests more than {MAX_NESTING} deep. Flatten it.")

    def refuse(self, reason: str) -> NoReturn:
        raise ConfigError(
            f"Cannot use the pattern {shown_pattern(self.source)} at character {self.at}: {reason}"
        )


def shown_pattern(source: str) -> str:
    short = source if len(source) <= 200 else source[:200] + "..."
    return "`" + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short) + "`"
