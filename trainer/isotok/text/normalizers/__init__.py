"""Every normalizer that tokenizer.json can name. Each builder takes the keys of its spec."""

from collections.abc import Callable, Iterable

from isotok.text.normalizers import bert, characters, edges, forms, precompiled, replace
from isotok.text.specs import Spec, arguments
from isotok.text.spelling import Spell
from isotok.text.steps import Step

_BUILDERS: dict[str, Callable[..., Iterable[Step]]] = {
    "BertNormalizer": bert.build,
    "ByteLevel": lambda: [Spell()],
    "Lowercase": characters.lowercase,
    "NFC": lambda: [forms.normal_form(compatible=False, composes=True)],
    "NFD": lambda: [forms.normal_form(compatible=False, composes=False)],
    "NFKC": lambda: [forms.normal_form(compatible=True, composes=True)],
    "NFKD": lambda: [forms.normal_form(compatible=True, composes=False)],
    "Nmt": characters.nmt,
    "Precompiled": precompiled.build,
    "Prepend": edges.prepend,
    "Replace": replace.build,
    "Strip": edges.strip,
    "StripAccents": characters.strip_accents,
}


def build(specs: Iterable[Spec]) -> list[Step]:
    return [step for spec in specs for step in _BUILDERS[spec["type"]](**arguments(spec))]
