"""Checking and reading specs.

A spec is a normalizer, pre-tokenizer, post-processor or decoder, as the plain dict that stands for
it in tokenizer.json.
"""

import copy
import inspect
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic_core import CoreConfig, SchemaValidator, ValidationError

from isotok.common.validation import limits, noted, schema_of, validator_of
from isotok.errors import ConfigError, shown, suggest
from isotok.text import normalizers, pre_tokenizers
from isotok.text.spec_values import Character, WholeNumber
from isotok.text.splits import MARKED_PATTERNS, PATTERNS
from isotok.text.steps import Step

Spec = dict[str, Any]
Kind = Literal["normalizer", "pre_tokenizer", "post_processor", "decoder"]
_Keys = dict[str, Any]
"""For each key, its type and its default, which is `...` if the key is required."""

MAX_NESTING = 16
_MEMBERS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
# A length limit makes pydantic decode the text, and so refuse half of a surrogate pair.
_STRICT = CoreConfig(strict=True, str_min_length=0)
_EXPECTED: dict[object, str] = {bool: "true or false", bool | None: "true or false", str: "text"}

_FLAG = (bool, True)
_LIST = (Annotated[list[Any] | tuple[Any, ...], noted(expected="a list")], ...)
_TOKEN_AND_ID = Annotated[tuple[str, WholeNumber], limits(strict=False)]
_TOKEN = (Annotated[_TOKEN_AND_ID, noted(expected="[token, id]")], ...)
_MAP: Any = (Annotated[Mapping[Any, Any], noted(expected="a map")], {})

_SCANNED_TYPES = ("WhitespaceSplit", "Whitespace", "BertPreTokenizer")
_BY_PATTERNS: dict[tuple[str, ...], str] = {
    **{(p,) if isinstance(p, str) else p: name for name, p in PATTERNS.items()},
    **{(pattern,): f"{name}-marks" for name, pattern in MARKED_PATTERNS.items()},
}


def _paths(package: Any) -> dict[str, str]:
    """The builders of a package's steps, by name. They are imported late, for start-up's sake."""
    return {name: f"{package.__name__}.{path}" for name, path in package.BUILDERS.items()}


_BUILDERS = {"normalizer": _paths(normalizers), "pre_tokenizer": _paths(pre_tokenizers)}
# For each type, its keys, or the builder whose parameters they are.
_TYPES: dict[str, Mapping[str, _Keys | str]] = {
    **_BUILDERS,
    "post_processor": {
        "BertProcessing": {"sep": _TOKEN, "cls": _TOKEN},
        "ByteLevel": _BUILDERS["pre_tokenizer"]["ByteLevel"],
        "RobertaProcessing": {
            "sep": _TOKEN,
            "cls": _TOKEN,
            "trim_offsets": _FLAG,
            "add_prefix_space": _FLAG,
        },
        "TemplateProcessing": {"single": _LIST, "pair": _LIST, "special_tokens": _MAP},
    },
    "decoder": {
        "BPEDecoder": {"suffix": (str, "</w>")},
        "ByteFallback": {},
        "ByteLevel": _BUILDERS["pre_tokenizer"]["ByteLevel"],
        "CTC": {"pad_token": (str, "<pad>"), "word_delimiter_token": (str, "|"), "cleanup": _FLAG},
        "Fuse": {},
        "Metaspace": _BUILDERS["pre_tokenizer"]["Metaspace"],
        "Replace": _BUILDERS["normalizer"]["Replace"],
        "Strip": {"content": (Character, " "), "start": (WholeNumber, 0), "stop": (WholeNumber, 0)},
        "WordPiece": {"prefix": (str, "##"), "cleanup": _FLAG},
    },
}


def complete(kind: Kind, spec: Any) -> Spec | None:
    """A checked copy in the current format, with defaults filled in and keys in a fixed order."""
    return None if spec is None else _complete(kind, spec, depth=0)


def flatten(spec: Spec | None) -> list[Spec]:
    """The parts of a complete spec, in order and free of `Sequence`."""
    if spec is None:
        return []
    if spec["type"] != "Sequence":
        return [spec]
    members = next(spec[key] for key in _MEMBERS.values() if key in spec)
    return [part for member in members for part in flatten(member)]


def find(name: str, *specs: Spec | None) -> Spec | None:
    """The first part whose type is `name`, in any of the specs."""
    return next((part for spec in specs for part in flatten(spec) if part["type"] == name), None)


def split_name(pre_tokenizer: Spec | None) -> str | None:
    """The name of the native scanner that is equivalent to this pre-tokenizer, if there is one."""
    steps = flatten(pre_tokenizer)
    patterns: list[str] = []
    if steps and steps[-1]["type"] == "ByteLevel":
        to_bytes = steps.pop()
        if to_bytes["add_prefix_space"]:
            return None
        if to_bytes["use_regex"]:
            return None if steps else "gpt2"
    if len(steps) == 1 and steps[0]["type"] in _SCANNED_TYPES:
        return str(steps[0]["type"])
    for step in steps:
        if step["type"] != "Split" or step["behavior"] != "Isolated" or step["invert"]:
            return None
        # Published files hold CR and LF either raw or escaped.
        patterns.append(step["pattern"].get("Regex", "").replace("\r\n", r"\r\n"))
    return _BY_PATTERNS.get(tuple(patterns))


def build_steps(kind: Kind, specs: Iterable[Spec]) -> list[Step]:
    """The steps that carry out flattened normalizers or pre-tokenizers."""
    steps: list[Step] = []
    for keys in map(dict, specs):
        steps += pkgutil.resolve_name(_BUILDERS[kind][keys.pop("type")])(**keys)
    return steps


def _complete(kind: Kind, spec: Any, depth: int) -> Spec:
    if depth > MAX_NESTING:
        raise ConfigError(f"The {kind} nests more than {MAX_NESTING} sequences. Flatten it.")
    members, names = _MEMBERS[kind], [*_TYPES[kind], "Sequence"]
    if isinstance(spec, list | tuple):
        spec = {"type": "Sequence", members: spec}
    elif isinstance(spec, str):
        spec = {"type": spec}
    if not isinstance(spec, Mapping):
        raise ConfigError(f"A {kind} is a map with a `type`, or a list of them, not {shown(spec)}.")
    given = dict(spec)
    name = given.pop("type", None) or _infer_type(kind, names, given)
    if name not in names:
        raise ConfigError(f"Unknown {kind} type {shown(name)}. {suggest(name, names)}")
    _upgrade(name, given)
    keys = _checked(f"{kind} {name}", _keys(kind, name), given)
    if name == "Sequence":
        return {"type": name, members: [_complete(kind, each, depth + 1) for each in keys[members]]}
    return {"type": name, **copy.deepcopy(keys)}


def _infer_type(kind: Kind, names: list[str], given: Spec) -> str:
    """The type of a spec that names none, from its keys. The oldest tokenizer.json files do so."""
    for name in names:
        if given and _keys(kind, name).keys() == given.keys():
            return name
    raise ConfigError(f"The {kind} needs a `type`: one of {', '.join(names)}.")


def _upgrade(name: str, given: Spec) -> None:
    """Accept older files, and values as the Python constructors of `tokenizers` take them."""
    if name == "Metaspace":
        given.pop("str_rep", None)
        if given.pop("add_prefix_space", None) is False:
            scheme = given.setdefault("prepend_scheme", "never")
            if scheme != "never":
                raise ConfigError(
                    f"Metaspace has add_prefix_space: false but prepend_scheme: {scheme}. Drop one."
                )
    if isinstance(given.get("pattern"), str):
        raise ConfigError(
            f"Say which kind of pattern {name} has: write {{String: ...}} or {{Regex: ...}}."
        )
    if isinstance(behavior := given.get("behavior"), str) and behavior.islower():
        given["behavior"] = behavior.title().replace("_", "")


def _checked(where: str, keys: _Keys, given: Spec) -> Spec:
    """The given keys, validated. A key that is left out or null takes its default."""
    for name in given:
        if name not in keys:
            remedy = suggest(name, keys) if keys else "It takes none."
            raise ConfigError(f"Unknown key {shown(name)} in {where}. {remedy}")
    valid = {}
    for name, (annotation, default) in keys.items():
        if given.get(name) is None:
            if default is ...:
                raise ConfigError(f"The {where} needs `{name}`: {_expected(annotation)}.")
            valid[name] = default
            continue
        try:
            value = _validator(annotation).validate_python(given[name])
        except ValidationError:
            raise ConfigError(
                f"`{name}` in {where} must be {_expected(annotation)}, not {shown(given[name])}."
            ) from None
        valid[name] = list(value) if isinstance(value, tuple) else value
    return valid


def _expected(annotation: Any) -> str:
    note = schema_of(annotation).get("metadata", {}).get("expected") or _EXPECTED.get(annotation)
    return note or f"one of {', '.join(map(str, get_args(annotation)))}"


@cache
def _validator(annotation: Any) -> SchemaValidator:
    return validator_of(annotation, _STRICT)


@cache
def _keys(kind: Kind, name: str) -> _Keys:
    keys = {_MEMBERS[kind]: _LIST} if name == "Sequence" else _TYPES[kind][name]
    if not isinstance(keys, str):
        return keys
    parameters = inspect.signature(pkgutil.resolve_name(keys), eval_str=True).parameters.values()
    return {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}
