"""Builds a split pattern from named options. Every such pattern takes linear time."""

from typing import Literal

from isotok.common.frozen import frozen_value
from isotok.text.splits import CONTRACTION, LEAD, PATTERNS

SEED_CODER = (
    rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1}}| ?[^\s\p{{L}}\p{{N}}\r\n]+"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
"""Seed-Coder's split, as that model spells it. The presets' patterns need no such exception."""

K_EXAONE_WORDS, K_EXAONE_SPANS = (
    rf"{CONTRACTION}|{LEAD}(?:{letters})+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]?"
    r"|\s*[\r\n]|\s+(?!\S)|\s+"
    for letters in (r"\p{L}\p{M}*", r"\p{L}\p{M}*(?: \p{L}\p{M}*)*")
)
"""K-EXAONE's split without and with superwords. llama.cpp has the second, and no other such."""

MISREAD_PATTERNS = {
    str(PATTERNS["llama3"]).replace(r"\p{N}{1,3}", numbers): digits
    for digits, numbers in ((2, r"\p{N}{1,2}"), ("all", r"\p{N}+"))
}
"""The patterns that `tokenizers` 1.0 runs as Llama 3's, with the `digits` that each one means."""


@frozen_value
class SplitOptions:
    """The options of the config's `split`. The defaults give the `multilingual` preset's split."""

    digits: Literal[1, 2, 3, "all"] = 1
    digits_from: Literal["left", "right"] = "left"
    case: bool = False
    marks: bool = True
    word_prefix: Literal["any", "space"] = "any"
    newlines: Literal["joined", "apart"] = "joined"
    max_run: int | None = None

    @property
    def pattern(self) -> str:
        """The regular expression. A well-known split is spelled as other programs know it."""
        if self == SplitOptions(marks=False, newlines="apart"):
            return SEED_CODER
        pattern = "|".join([*self._words(), self.numbers, self._punctuation(), self._white_space()])
        if pattern in MISREAD_PATTERNS:  # `tokenizers` reads any other spelling rightly.
            return pattern.replace(self.numbers, f"(?:{self.numbers})")
        return pattern

    @property
    def letters(self) -> list[str]:
        """The alternatives that match the letters of one word."""
        mark = r"\p{M}" if self.marks else ""
        if not self.case:
            return [rf"[\p{{L}}{mark}]+" if mark else r"\p{L}+"]
        uncased = r"\p{Lm}\p{Lo}" + mark
        upper, lower = rf"[\p{{Lu}}\p{{Lt}}{uncased}]", rf"[\p{{Ll}}{uncased}]"
        return [f"{upper}*{lower}+", f"{upper}+{lower}*"]

    @property
    def numbers(self) -> str:
        """The pattern for one group of digits."""
        if self.digits in (1, "all"):
            return r"\p{N}" if self.digits == 1 else r"\p{N}+"
        group = rf"\p{{N}}{{1,{self.digits}}}"
        if self.digits_from == "left":
            return group
        # Only a number's first group is short, so only that group looks ahead to the number's end.
        # Looking ahead from every group, as is usual, takes quadratic time.
        return rf"(?<!\p{{N}}){group}(?=(?>(?:\p{{N}}{{{self.digits}}})*)(?!\p{{N}}))|{group}"

    def _words(self) -> list[str]:
        if self.word_prefix == "space":
            return [f" ?{letters}" for letters in self.letters]
        if self.case:
            return [f"{LEAD}{letters}{CONTRACTION}?" for letters in self.letters]
        return [CONTRACTION, *(LEAD + letters for letters in self.letters)]

    def _punctuation(self) -> str:
        # With `case`, this follows o200k: a mark may follow punctuation, and a slash a line break.
        mark = r"\p{M}" if self.marks and not self.case else ""
        run = rf" ?[^\s\p{{L}}{mark}\p{{N}}]"
        if self.max_run:
            run, line_breaks = f"{run}{{1,{self.max_run}}}", rf"[\r\n]{{0,{self.max_run}}}"
        else:
            run, line_breaks = f"{run}+", r"[\r\n/]*" if self.case else r"[\r\n]*"
        return run + line_breaks if self.newlines == "joined" else run

    def _white_space(self) -> str:
        if not self.max_run:
            return r"\s*[\r\n]+|\s+(?!\S)|\s+"
        return rf"\s{{0,{self.max_run - 1}}}[\r\n]|\s{{1,{self.max_run}}}(?!\S)|\s"
