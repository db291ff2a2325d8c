"""Post-processors, whose ids are always derived from the text of their tokens."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from isotok.errors import ConfigError
from isotok.text.specs import Spec, flatten

_SEQUENCE = re.compile(r"\$([AaBb])?(\d{1,9})?")
_TYPE_ID = re.compile(r"(.+):(\d{1,9})")
_WITH_CLS_AND_SEP = ("BertProcessing", "RobertaProcessing")


def spell_out(spec: Any) -> Any:
    """Expand the short forms: a template as `"<s> $A </s>"`, and tokens given without ids."""
    if isinstance(spec, str) and "$" in spec:
        spec = {"type": "TemplateProcessing", "single": spec}
    if isinstance(spec, list):
        return [spell_out(step) for step in spec]
    if not isinstance(spec, dict):
        return spec
    if isinstance(spec.get("processors"), list):
        return spec | {"processors": spell_out(spec["processors"])}
    if spec.get("type") in _WITH_CLS_AND_SEP:
        bare = [slot for slot in ("cls", "sep") if isinstance(spec.get(slot), str)]
        return spec | {slot: [spec[slot], 0] for slot in bare}
    if spec.get("type") != "TemplateProcessing":
        return spec
    single = _pieces(spec.get("single", "$A"), "single", ["A"])
    pair = _pieces(spec.get("pair") or single + _second(single), "pair", ["A", "B"])
    given = spec.get("special_tokens")
    slots = {
        name: _slot(name, _tokens_in(given.get(name) if isinstance(given, dict) else None, name))
        for name in sorted(_slot_names(single + pair))
    }
    return spec | {"single": single, "pair": pair, "special_tokens": slots}


def tokens_used(spec: Spec | None) -> Iterator[str]:
    for step in flatten(spec):
        if step["type"] in _WITH_CLS_AND_SEP:
            yield from (step["cls"][0], step["sep"][0])
        for slot in step.get("special_tokens", {}).values():
            yield from slot["tokens"]


def with_ids(spec: Spec | None, ids: Mapping[str, int]) -> Spec | None:
    def number(step: Spec) -> Spec:
        if step["type"] in _WITH_CLS_AND_SEP:
            return step | {slot: [step[slot][0], ids[step[slot][0]]] for slot in ("sep", "cls")}
        if step["type"] != "TemplateProcessing":
            return step
        slots = {
            name: slot | {"ids": [ids[token] for token in slot["tokens"]]}
            for name, slot in step["special_tokens"].items()
        }
        return step | {"special_tokens": slots}

    return _map_steps(spec, number)


def with_tokens(spec: Spec | None, successor: Callable[[str], str | None]) -> Spec | None:
    """Put each token's successor in its slots, and drop the slots of a token that has none."""

    def refill(step: Spec) -> Spec | None:
        if step["type"] in _WITH_CLS_AND_SEP:
            slots = {slot: successor(step[slot][0]) for slot in ("cls", "sep")}
            if all(slots.values()):
                return step | {slot: [token, 0] for slot, token in slots.items()}
            step = _as_template(step)
        if step["type"] != "TemplateProcessing":
            return step
        if all(successor(token) == token for token in tokens_used(step)):
            return step
        forms = {form: list(_refilled(step, form, successor)) for form in ("single", "pair")}
        refilled: Spec = spell_out({"type": step["type"], **forms})
        return refilled if refilled["special_tokens"] else None

    return _map_steps(spec, refill)


def _map_steps(spec: Spec | None, change: Callable[[Spec], Spec | None]) -> Spec | None:
    if spec is None or spec["type"] != "Sequence":
        return spec and change(spec)
    changed = (_map_steps(step, change) for step in spec["processors"])
    return spec | {"processors": [step for step in changed if step]}


def _refilled(step: Spec, form: str, successor: Callable[[str], str | None]) -> Iterator[Spec]:
    for piece in step[form]:
        if "Sequence" in piece:
            yield piece
            continue
        old = piece["SpecialToken"]
        for token in filter(None, map(successor, step["special_tokens"][old["id"]]["tokens"])):
            yield {"SpecialToken": old | {"id": token}}


def _as_template(step: Spec) -> Spec:
    cls, sep = step["cls"][0], step["sep"][0]
    second = ["$B:1", f"{sep}:1"] if step["type"] == "BertProcessing" else [sep, "$B", sep]
    single = [cls, "$A", sep]
    template: Spec = spell_out(
        {"type": "TemplateProcessing", "single": single, "pair": single + second}
    )
    return template


def _pieces(template: Any, form: str, sequences: list[str]) -> list[Spec]:
    parts = template.split() if isinstance(template, str) else template
    if not isinstance(parts, list) or not all(map(_is_piece, parts)):
        raise ConfigError(f'`{form}` is not a template. Write it like "<s> $A </s>".')
    pieces = [_piece(part) if isinstance(part, str) else part for part in parts]
    if sorted({piece["Sequence"]["id"] for piece in pieces if "Sequence" in piece}) != sequences:
        wanted = " and ".join(f"${name}" for name in sequences)
        raise ConfigError(f"`{form}` must have {wanted}, and no other sequence.")
    return pieces


def _is_piece(part: Any) -> bool:
    match part:
        case str() | {"Sequence": {"id": str(), "type_id": int()}}:
            return True
        case {"SpecialToken": {"id": str(), "type_id": int()}}:
            return True
    return False


def _piece(text: str) -> Spec:
    typed = _TYPE_ID.fullmatch(text)
    name, type_id = (typed[1], int(typed[2])) if typed else (text, 0)
    if sequence := _SEQUENCE.fullmatch(name):
        letter = (sequence[1] or "A").upper()
        return {"Sequence": {"id": letter, "type_id": int(sequence[2] or type_id)}}
    return {"SpecialToken": {"id": name, "type_id": type_id}}


def _second(single: list[Spec]) -> list[Spec]:
    """The second sequence of a pair, dressed as the first is."""
    return [
        {kind: {"id": "B" if kind == "Sequence" else body["id"], "type_id": 1}}
        for piece in single
        for kind, body in piece.items()
    ]


def _slot_names(pieces: list[Spec]) -> set[str]:
    return {piece["SpecialToken"]["id"] for piece in pieces if "SpecialToken" in piece}


def _tokens_in(slot: Any, name: str) -> list[str]:
    match slot:
        case {"tokens": list(tokens)} if all(isinstance(token, str) for token in tokens):
            return tokens
    return [name]


def _slot(name: str, tokens: list[str]) -> Spec:
    return {"id": name, "ids": [0] * len(tokens), "tokens": tokens}
