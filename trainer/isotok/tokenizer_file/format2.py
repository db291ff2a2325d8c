"""Converts format 2.0 of `tokenizer.json`, which `tokenizers` 1.x saves, to format 1.0.

Format 2.0 keeps the byte map in the model. What ByteLevel and Metaspace do to spaces is in a
`piece_normalizer`. Its templates hold ids, not tokens.
"""

from collections.abc import Iterator
from typing import Any

from isotok.errors import InputError, shown
from isotok.text.model_formats import entries_of
from isotok.text.post_processors import expand, with_ids
from isotok.text.specs import Spec, complete, flatten
from isotok.text.splits import PATTERNS


def to_format_1(written: Spec) -> Spec:
    model = dict(written["model"])
    byte_level = model.pop("byte_level", False)
    chain = flatten(complete("pre_tokenizer", _plain_patterns(written.get("pre_tokenizer"))))
    spacing = written.get("piece_normalizer") or {"type": None}
    if spacing["type"] == "Metaspace":
        chain = _with_metaspace(chain, spacing)
    elif spacing["type"] is not None and not (spacing["type"] == "PrefixSpace" and byte_level):
        raise InputError(f"format 1.0 cannot say its piece_normalizer, {shown(spacing)}.")
    if byte_level:
        chain = _with_byte_level(chain, spacing["type"] == "PrefixSpace")
    return written | {
        "normalizer": _plain_patterns(written.get("normalizer")),
        "pre_tokenizer": chain if len(chain) > 1 else next(iter(chain), None),
        "post_processor": _template(written),
        "decoder": _plain_patterns(written.get("decoder")),
        "model": model,
    }


def _plain_patterns(spec: Any) -> Any:
    match spec:
        case {"Regex": {"pattern": pattern}}:
            return {"Regex": pattern}
        case list():
            return [_plain_patterns(item) for item in spec]
    return {k: _plain_patterns(v) for k, v in spec.items()} if isinstance(spec, dict) else spec


def _ends_in_split(chain: list[Spec], pattern: Spec, behavior: str) -> bool:
    split = {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": False}
    return chain[-1:] == [split]


def _with_metaspace(chain: list[Spec], spacing: Spec) -> list[Spec]:
    mark = spacing["replacement"]
    splits = _ends_in_split(chain, {"String": mark}, "MergedWithNext")
    before = chain[:-1] if splits else chain
    if spacing.get("whitespace_match") == "any_unicode":
        before = [*before, {"type": "WhitespaceSplit"}]
    scheme = spacing["prepend"]
    return [
        *before,
        {"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme, "split": splits},
    ]


def _with_byte_level(chain: list[Spec], prefix_space: bool) -> list[Spec]:
    built_in = _ends_in_split(chain, {"Regex": PATTERNS["gpt2"]}, "Isolated")
    to_bytes = {"type": "ByteLevel", "add_prefix_space": prefix_space, "use_regex": built_in}
    return [*(chain[:-1] if built_in else chain), to_bytes]


def _template(written: Spec) -> Any:
    spec = written.get("post_processor")
    if spec is None:
        return None
    tokens = {id: token for token, id in entries_of(written["model"])}
    tokens |= {entry["id"]: entry["content"] for entry in written.get("added_tokens") or ()}

    def items(form: str) -> Iterator[Spec]:
        for item in spec.get(form) or ():
            type_id = item.get("type_id", 0)
            if "seq" in item:
                yield {"Sequence": {"id": item["seq"], "type_id": type_id}}
            for id in item.get("ids", ()):
                yield {"SpecialToken": {"id": tokens[id], "type_id": type_id}}

    forms = {form: list(items(form)) for form in ("single", "pair")}
    template = expand({"type": spec["type"], **forms})
    return with_ids(template, {token: id for id, token in tokens.items()})
