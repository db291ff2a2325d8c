"""Compares patterns and byte-level splits by what they match, however they are written."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product

from isotok.text.patterns import parser
from isotok.text.patterns.tree import Alternation, Atomic, Chain, Look, Node, OneOf, Repeat
from isotok.text.spec_values import PatternSpec
from isotok.text.specs import Spec, flatten
from isotok.text.split_options import K_EXAONE_SPANS, SEED_CODER
from isotok.text.splits import LINE_PATTERNS, PATTERNS, byte_level_split

_FEW_CHARACTERS, _FEW_TEXTS = 16, 512
_DIGIT = r"\p{N}"
SPLITS = {name: flatten(byte_level_split(name)) for name in PATTERNS} | {
    "smollm": [*flatten(byte_level_split(_DIGIT))[:1], *flatten(byte_level_split("gpt2"))],
    "seed-coder": flatten(byte_level_split(SEED_CODER)),
    "k-exaone": flatten(byte_level_split(K_EXAONE_SPANS)),
}
"""The splits of the presets and of three models. SmolLM's is GPT-2's with each digit apart."""


def same_pattern(spec: PatternSpec, regex: str) -> bool:
    return _of_pattern(spec) == _of_pattern({"Regex": regex})


def known_split(pre_tokenizers: Sequence[Spec]) -> str | None:
    """The name in `SPLITS` of the split that gives the same words."""
    for name, chain in SPLITS.items():
        if chain == pre_tokenizers:  # This spares parsing the patterns.
            return name
    ours = _of_chain(pre_tokenizers)
    return next((name for name, chain in SPLITS.items() if _of_chain(chain) == ours), None)


def _of_chain(chain: Sequence[Spec]) -> list[object]:
    return [meaning for spec in chain for meaning in _of_step(spec)]


def _of_step(spec: Spec) -> Iterator[object]:
    match spec:
        case {"type": "ByteLevel", "add_prefix_space": False}:
            if spec["use_regex"]:
                yield _of_pattern({"Regex": str(PATTERNS["gpt2"])})
            yield "bytes"
        case {"type": "Digits", "individual_digits": True}:
            yield _of_pattern({"Regex": _DIGIT})
        case {"type": "Split", "behavior": "Isolated"}:
            yield _of_pattern(spec["pattern"])
        case {"type": "Split", "behavior": "Removed", "invert": True} if _matches_all(spec):
            yield _of_pattern(spec["pattern"])
        case _:
            yield spec


def _matches_all(split: Spec) -> bool:
    """Whether the pattern matches all text, so that keeping only its matches drops nothing."""
    whole = (p for p in (*PATTERNS.values(), *LINE_PATTERNS.values()) if isinstance(p, str))
    return any(same_pattern(split["pattern"], pattern) for pattern in whole)


def _of_pattern(spec: PatternSpec) -> Hashable:
    [(kind, source)] = spec.items()
    return _of_source(source, kind == "Regex")


@lru_cache(maxsize=64)
def _of_source(source: str, is_regex: bool) -> Hashable:
    return _of_node(parser.parse(source, is_regex))


def _of_node(node: Node) -> Hashable:
    """A key that is equal only for nodes that match the same text, however they are spelled."""
    if (texts := _texts(node)) is not None and _has_no_order(texts):
        return frozenset(texts)
    match node:
        case OneOf(members):
            return members.tobytes()
        case Chain([only]) | Alternation([only]):
            return _of_node(only)
        case Chain(parts):
            return "chain", *map(_of_node, parts)
        case Alternation():
            # The contractions that start most patterns are grouped and ordered in many ways.
            choices, leading = list(_choices(node)), list[str]()
            while choices and (more := _texts(choices[0])) and _has_no_order(leading + more):
                leading += more
                del choices[0]
            return "either", frozenset(leading), *map(_of_node, choices)
        case Repeat(body, least, most, lazy):
            return "repeat", _of_node(body), least, most, lazy
        case Atomic(body):
            return "atomic", _of_node(body)
        case Look(body, direction, negated):
            return direction, negated, _of_node(body)


def _choices(node: Node) -> Iterator[Node]:
    match node:
        case Alternation(parts) | Chain([_] as parts):
            for part in parts:
                yield from _choices(part)
        case _:
            yield node


def _texts(node: Node) -> list[str] | None:
    """The texts that a node matches, or None unless they are a few fixed texts."""
    if isinstance(node, OneOf):
        spans = [range(first, last + 1) for first, last in node.members.tolist()]
        is_small = sum(map(len, spans)) <= _FEW_CHARACTERS
        return [chr(code) for span in spans for code in span] if is_small else None
    if not isinstance(node, Chain | Alternation):
        return None
    texts = [""] if isinstance(node, Chain) else []
    for more in map(_texts, node.parts):
        if more is None or len(texts) > _FEW_TEXTS:
            return None
        texts = (
            list(map("".join, product(texts, more))) if isinstance(node, Chain) else texts + more
        )
    return texts


def _has_no_order(texts: list[str]) -> bool:
    """Whether the order of these alternatives is irrelevant, because none starts another."""
    return not any(longer.startswith(shorter) for shorter, longer in pairwise(sorted(set(texts))))
