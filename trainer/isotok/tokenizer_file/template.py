"""What a post-processor does to a single text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from isotok.errors import InputError
from isotok.text.specs import flatten


@dataclass(frozen=True)
class Template:
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    trims: tuple[bool, ...] = ()
    """For each step that trims spaces off offsets, whether it spares the text's first space."""

    @classmethod
    def read(cls, post_processor: dict[str, Any] | None) -> Template:
        whole = cls()
        for step in flatten(post_processor):
            before, after = _frame(step)
            trims = (step["add_prefix_space"],) if step.get("trim_offsets") else ()
            whole = cls((*before, *whole.before), (*whole.after, *after), whole.trims + trims)
        return whole


def _frame(step: Mapping[str, Any]) -> tuple[list[int], list[int]]:
    if step["type"] in ("BertProcessing", "RobertaProcessing"):
        return [step["cls"][1]], [step["sep"][1]]
    if step["type"] != "TemplateProcessing":
        return [], []
    sides: list[list[int]] = [[]]
    for item in step["single"]:
        if "Sequence" in item:
            sides.append([])
        else:
            sides[-1] += step["special_tokens"][item["SpecialToken"]["id"]]["ids"]
    if len(sides) != 2:
        raise InputError("the post_processor's `single` template must hold the text, $A, once.")
    return sides[0], sides[1]
