"""FixedLength: words of so many characters."""

from isotok.text import unicode
from isotok.text.patterns import Pattern
from isotok.text.patterns.tree import OneOf, Repeat
from isotok.text.pre_tokenizers.split import Split
from isotok.text.steps import Step


def build(length: int) -> list[Step]:
    return [Split(Pattern("FixedLength", Repeat(OneOf(unicode.EVERYTHING), 1, length)), "Isolated")]
