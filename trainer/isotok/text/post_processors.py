"""Post-processors, which put special tokens around a text.

A template is a list of items, each a sequence ($A or $B) or a slot for special tokens. The ids
in a slot are always derived from the text of its tokens.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from isotok.common.frozen import frozen_value
from isotok.errors import ConfigError, InputError
from isotok.text.specs import Spec, flatten

_SEQUENCE = re.compile(r"\$([AaBb])?(\d{1,9})?")
_TYPE_ID = re.compile(r"(.+):(\d{1,9})")
_WITH_CLS_AND_SEP = ("BertProcessing", "RobertaProcessing")


class Part(NamedTuple):
    """A stretch of a post-processor's output: one of the texts, or special tokens."""

    text: int | None
    """0 for the first text, 1 for its pair, and None for special tokens."""
    type_id: int
    ids: tuple[int, ...] = ()


Layout = tuple[Part, ...]


@frozen_value
class Template:
    """What a post-processor does to a single text: the ids that it puts before and after it."""

    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    trims: tuple[bool, ...] = ()
    """For each processor that trims spaces off offsets, whether it spares the first space."""

    @classmethod
    def read(cls, post_processor: Spec | None) -> Self:
        sides: list[tuple[int, ...]] = [()]
        for part in layout_of(post_processor, texts=1, add_special=True):
            if part.text is None:
                sides[-1] += part.ids
            else:
                sides.append(())
        if len(sides) != 2:
            raise InputError("the post_processor's `single` template must hold the text, $A, once.")
        trimming = (each for each in flatten(post_processor) if each.get("trim_offsets"))
        return cls(sides[0], sides[1], tuple(each["add_prefix_space"] for each in trimming))


def layout_of(post_processor: Spec | None, texts: int, add_special: bool) -> Layout:
    """The parts that one text or a pair becomes. Type ids apply even without special tokens."""
    sequences = [[Part(text, text)] for text in range(texts)]
    for processor in flatten(post_processor):
        if processor["type"] == "TemplateProcessing":
            sequences = [list(_filled(processor, sequences))]
        elif processor["type"] == "BertProcessing":
            sequences = _framed(processor, sequences, second=([], 1))
        elif processor["type"] == "RobertaProcessing":
            untyped = [[part._replace(type_id=0) for part in parts] for parts in sequences]
            sequences = _framed(processor, untyped, second=([_token(processor, "sep", 0)], 0))
    return tuple(p for parts in sequences for p in parts if add_special or p.text is not None)


def _filled(processor: Spec, sequences: list[list[Part]]) -> Iterator[Part]:
    for item in processor["pair" if len(sequences) == 2 else "single"]:
        if slot := item.get("SpecialToken"):
            yield Part(None, slot["type_id"], tuple(processor["special_tokens"][slot["id"]]["ids"]))
        else:
            parts = sequences[0 if item["Sequence"]["id"] == "A" else -1]
            yield from (part._replace(type_id=item["Sequence"]["type_id"]) for part in parts)


def _framed(
    processor: Spec, sequences: list[list[Part]], second: tuple[list[Part], int]
) -> list[list[Part]]:
    """Put `cls` and `sep` around the sequences, as BERT's and RoBERTa's processors do.

    `second` has the parts that open the second sequence, and the type id of its closing `sep`.
    """
    frames = ([_token(processor, "cls", 0)], 0), second
    return [
        [*opening, *parts, _token(processor, "sep", type_id)]
        for parts, (opening, type_id) in zip(sequences, frames, strict=False)
    ]


def _token(processor: Spec, slot: str, type_id: int) -> Part:
    return Part(None, type_id, (processor[slot][1],))


def expand(spec: Any) -> Any:
    """Expand the short forms: a template as `"<s> $A </s>"`, and tokens given without ids."""
    if isinstance(spec, str) and "$" in spec:
        spec = {"type": "TemplateProcessing", "single": spec}
    if isinstance(spec, list):
        return [expand(processor) for processor in spec]
    if not isinstance(spec, dict):
        return spec
    if isinstance(spec.get("processors"), list):
        return spec | {"processors": expand(spec["processors"])}
    if spec.get("type") in _WITH_CLS_AND_SEP:
        bare = [slot for slot in ("cls", "sep") if isinstance(spec.get(slot), str)]
        return spec | {slot: [spec[slot], 0] for slot in bare}
    if spec.get("type") != "TemplateProcessing":
        return spec
    single = _items(spec.get("single", "$A"), "single", ["A"])
    pair = _items(spec.get("pair") or single + _second(single), "pair", ["A", "B"])
    given = spec.get("special_tokens")
    given = given if isinstance(given, dict) else {}
    names = {item["SpecialToken"]["id"] for item in single + pair if "SpecialToken" in item}
    slots = {name: _slot(name, given.get(name)) for name in sorted(names)}
    return spec | {"single": single, "pair": pair, "special_tokens": slots}


def tokens_used(spec: Spec | None) -> Iterator[str]:
    """The text of each special token that a post-processor adds."""
    for processor in flatten(spec):
        if processor["type"] in _WITH_CLS_AND_SEP:
            yield from (processor["cls"][0], processor["sep"][0])
        for slot in processor.get("special_tokens", {}).values():
            yield from slot["tokens"]


def with_ids(spec: Spec | None, ids: Mapping[str, int]) -> Spec | None:
    """The post-processor, with the id of each of its tokens taken from `ids`."""

    def number(processor: Spec) -> Spec:
        if processor["type"] in _WITH_CLS_AND_SEP:
            return processor | {
                slot: [processor[slot][0], ids[processor[slot][0]]] for slot in ("sep", "cls")
            }
        if processor["type"] != "TemplateProcessing":
            return processor
        slots = {
            name: slot | {"ids": [ids[token] for token in slot["tokens"]]}
            for name, slot in processor["special_tokens"].items()
        }
        return processor | {"special_tokens": slots}

    return _map_processors(spec, number)


def with_tokens(spec: Spec | None, successor: Callable[[str], str | None]) -> Spec | None:
    """The post-processor, with each of its tokens replaced by `successor(token)`.

    A token whose successor is None is removed from the template.
    """

    def refill(processor: Spec) -> Spec | None:
        if processor["type"] in _WITH_CLS_AND_SEP:
            slots = {slot: successor(processor[slot][0]) for slot in ("cls", "sep")}
            if all(slots.values()):
                return processor | {slot: [token, 0] for slot, token in slots.items()}
            processor = _as_template(processor)
        if processor["type"] != "TemplateProcessing":
            return processor
        if all(successor(token) == token for token in tokens_used(processor)):
            return processor
        forms = {form: list(_refilled(processor, form, successor)) for form in ("single", "pair")}
        refilled: Spec = expand({"type": processor["type"], **forms})
        return refilled if refilled["special_tokens"] else None

    return _map_processors(spec, refill)


def _map_processors(spec: Spec | None, change: Callable[[Spec], Spec | None]) -> Spec | None:
    if spec is None or spec["type"] != "Sequence":
        return spec and change(spec)
    changed = (_map_processors(processor, change) for processor in spec["processors"])
    return spec | {"processors": [processor for processor in changed if processor]}


def _refilled(processor: Spec, form: str, successor: Callable[[str], str | None]) -> Iterator[Spec]:
    for item in processor[form]:
        if "Sequence" in item:
            yield item
            continue
        old = item["SpecialToken"]
        for token in filter(None, map(successor, processor["special_tokens"][old["id"]]["tokens"])):
            yield {"SpecialToken": old | {"id": token}}


def _as_template(processor: Spec) -> Spec:
    cls, sep = processor["cls"][0], processor["sep"][0]
    second = ["$B:1", f"{sep}:1"] if processor["type"] == "BertProcessing" else [sep, "$B", sep]
    single = [cls, "$A", sep]
    forms = {"single": single, "pair": single + second}
    return dict(expand({"type": "TemplateProcessing", **forms}))


def _items(template: Any, form: str, sequences: list[str]) -> list[Spec]:
    parts = template.split() if isinstance(template, str) else template
    if not isinstance(parts, list) or not all(map(_is_item, parts)):
        raise ConfigError(f'`{form}` is not a template. Write it like "<s> $A </s>".')
    items = [_item(part) if isinstance(part, str) else part for part in parts]
    if sorted({item["Sequence"]["id"] for item in items if "Sequence" in item}) != sequences:
        wanted = " and ".join(f"${name}" for name in sequences)
        raise ConfigError(f"`{form}` must have {wanted}, and no other sequence.")
    return items


def _is_item(part: Any) -> bool:
    match part:
        case str() | {"Sequence": {"id": str(), "type_id": int()}}:
            return True
        case {"SpecialToken": {"id": str(), "type_id": int()}}:
            return True
    return False


def _item(text: str) -> Spec:
    typed = _TYPE_ID.fullmatch(text)
    name, type_id = (typed[1], int(typed[2])) if typed else (text, 0)
    if sequence := _SEQUENCE.fullmatch(name):
        letter = (sequence[1] or "A").upper()
        return {"Sequence": {"id": letter, "type_id": int(sequence[2] or type_id)}}
    return {"SpecialToken": {"id": name, "type_id": type_id}}


def _second(single: list[Spec]) -> list[Spec]:
    """The second half of a pair's template: the single one again, for $B and with type id 1."""
    return [
        {kind: {"id": "B" if kind == "Sequence" else body["id"], "type_id": 1}}
        for item in single
        for kind, body in item.items()
    ]


def _slot(name: str, given: Any) -> Spec:
    """A slot holds the tokens that were given for it, or else the token that it is named for."""
    match given:
        case {"tokens": list(tokens)} if all(isinstance(token, str) for token in tokens):
            return {"id": name, "ids": [0] * len(tokens), "tokens": tokens}
    return {"id": name, "ids": [0], "tokens": [name]}
