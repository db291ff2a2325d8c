"""Every pre-tokenizer that tokenizer.json can name. Each builder takes the keys of its spec."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from isotok.text.pre_tokenizers import (
    byte_level,
    delimiters,
    fixed_length,
    metaspace,
    split,
    unicode_scripts,
)
from isotok.text.pre_tokenizers.scanned import Scanned
from isotok.text.scanners import split_name
from isotok.text.specs import Spec, arguments
from isotok.text.steps import Step

_BUILDERS: dict[str, Callable[..., Iterable[Step]]] = {
    "BertPreTokenizer": delimiters.bert,
    "ByteLevel": byte_level.build,
    "CharDelimiterSplit": delimiters.delimiter,
    "Digits": delimiters.digits,
    "FixedLength": fixed_length.build,
    "Metaspace": metaspace.build,
    "Punctuation": delimiters.punctuation,
    "Split": split.build,
    "UnicodeScripts": unicode_scripts.build,
    "Whitespace": delimiters.whitespace,
    "WhitespaceSplit": delimiters.whitespace_split,
}

_MOST_IN_A_SCANNER = 3


def build(specs: Sequence[Spec]) -> list[Step]:
    """Neighbours that one native scanner can stand for become one step."""
    steps: list[Step] = []
    while specs:
        for size in range(_MOST_IN_A_SCANNER, 0, -1):
            if name := _scanner_name(specs[:size]):
                steps.append(Scanned(name, partial(_as_written, specs[:size])))
                break
        else:
            steps += _as_written(specs[:size])
        specs = specs[size:]
    return steps


def _scanner_name(specs: Sequence[Spec]) -> str | None:
    if any(spec["type"] == "ByteLevel" for spec in specs):
        return None
    return split_name({"type": "Sequence", "pretokenizers": specs})


def _as_written(specs: Sequence[Spec]) -> list[Step]:
    return [step for spec in specs for step in _BUILDERS[spec["type"]](**arguments(spec))]
