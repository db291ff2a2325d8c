"""BertNormalizer: clean, space out Chinese characters, strip accents, lower the case."""

from isotok.text.normalizers.characters import CharacterMap
from isotok.text.normalizers.forms import nfd
from isotok.text.steps import Step
from isotok.text.unicode import NOTHING, ranges, table


def build(
    clean_text: bool = True,
    handle_chinese_chars: bool = True,
    strip_accents: bool | None = None,
    lowercase: bool = True,
) -> list[Step]:
    cleaned = table("bert_replaced") if clean_text else {}
    dropped = ranges("bert_dropped") if clean_text else NOTHING
    padded = ranges("bert_chinese") if handle_chinese_chars else NOTHING
    lowered = table("lower_case") if lowercase else {}
    if not (lowercase if strip_accents is None else strip_accents):
        return [CharacterMap(cleaned | lowered, dropped, padded)]
    return [
        CharacterMap(cleaned, dropped, padded),
        *nfd(),
        CharacterMap(lowered, ranges("bert_accents")),
    ]
