"""Metaspace: spaces become a visible character, which starts each word."""

from typing import Literal

from isotok.text import unicode
from isotok.text.normalizers.characters import CharacterMap
from isotok.text.normalizers.edges import DocumentPrefix, Prefix
from isotok.text.pre_tokenizers.delimiters import Delimiters
from isotok.text.spec_values import Character
from isotok.text.steps import Step

_Scheme = Literal["always", "first", "never"]


def build(
    replacement: Character = "▁", prepend_scheme: _Scheme = "always", split: bool = True
) -> list[Step]:
    steps: list[Step] = [CharacterMap({" ": replacement})]
    if prepend_scheme != "never":
        prefix = Prefix if prepend_scheme == "always" else DocumentPrefix
        steps.append(prefix(replacement, unless_present=True))
    if split:
        steps.append(Delimiters(unicode.only(replacement), "MergedWithNext"))
    return steps
