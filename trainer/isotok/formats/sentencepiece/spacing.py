"""How SentencePiece normalizes and spaces text, and the pipeline steps that do the same."""

from isotok.common.frozen import frozen_value
from isotok.formats.sentencepiece import rules
from isotok.formats.sentencepiece.rules import replace
from isotok.text.specs import Spec

MARK = "▁"
WORD_STARTS = {"type": "Metaspace", "replacement": MARK, "prepend_scheme": "never", "split": True}
BYTE_SPLIT = {
    "type": "Split",
    "pattern": {"Regex": "<(?=0x[0-9A-F]{2}>)"},
    "behavior": "MergedWithPrevious",
    "invert": False,
}
"""Keeps the text `<0x41>` from matching the piece for that byte."""
COLLAPSE = replace(" ", Regex=" {2,}")
TRIM = replace("", Regex=rf"\A |[ {MARK}]+\z")
APPEND = replace(MARK, Regex=r"(?<=[\s\S])\z")


@frozen_value
class Spacing:
    charsmap: bytes = b""
    adds_space: bool = False
    removes_extra_spaces: bool = False
    space_is_suffix: bool = False
    symbols: tuple[str, ...] = ()
    """The user-defined symbols, sorted: they are never normalized, and BPE never merges them."""

    def normalizers(self) -> list[Spec]:
        mapping = rules.normalizers(self.charsmap, self.symbols) if self.charsmap else ()
        space = APPEND if self.space_is_suffix else {"type": "Prepend", "prepend": MARK}
        added = [space] if self.adds_space else []
        escape = replace(MARK, String=" ")
        if self.removes_extra_spaces:
            return [*mapping, COLLAPSE, TRIM, *added, escape]
        return [*added, *mapping, escape]

    def symbol_split(self) -> Spec:
        """A split that isolates the user-defined symbols.

        They cannot be added tokens, since the text after an added token gets its own dummy prefix.
        """
        pattern = {"Regex": rules.any_of(self.symbols)}
        return {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
