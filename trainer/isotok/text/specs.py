"""The parts of a pipeline, as plain dicts spelled the way tokenizer.json spells them."""

import base64
import copy
import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from isotok.errors import ConfigError

Spec = dict[str, Any]
Kind = Literal["normalizer", "pre_tokenizer", "post_processor", "decoder"]

MAX_NESTING = 16
_REQUIRED = object()
_MEMBERS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


class _Key(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]
    default: Any = _REQUIRED


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not any("\ud800" <= c <= "\udfff" for c in value)


def _is_count(value: Any, least: int = 0) -> bool:
    return type(value) is int and least <= value < 2**32


def _is_pattern(value: Any) -> bool:
    is_tagged = isinstance(value, Mapping) and list(value) in (["String"], ["Regex"])
    return is_tagged and all(map(_is_text, value.values()))


def _is_token_and_id(value: Any) -> bool:
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    return is_pair and _is_text(value[0]) and _is_count(value[1])


def _is_base64(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(base64.b64decode(value, validate=True))
    except ValueError:
        return False


def _flag(default: bool) -> _Key:
    return _Key("true or false", lambda value: isinstance(value, bool), default)


def _text(default: object = _REQUIRED) -> _Key:
    return _Key("text", _is_text, default)


def _character(default: object = _REQUIRED) -> _Key:
    return _Key("one character", lambda value: _is_text(value) and len(value) == 1, default)


def _choice(*options: str) -> _Key:
    return _Key(f"one of {', '.join(options)}", options.__contains__, options[0])


_PATTERN = _Key("{String: text} or {Regex: pattern}", _is_pattern)
_BEHAVIOR = _choice("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous")
_COUNT = _Key("a whole number", _is_count, 0)
_TOKEN_AND_ID = _Key("[token, id]", _is_token_and_id)
_TEMPLATE = _Key("a list of template pieces", lambda value: isinstance(value, list | tuple))
_REPLACE = {"pattern": _PATTERN, "content": _text()}
_BYTE_LEVEL = dict.fromkeys(("add_prefix_space", "trim_offsets", "use_regex"), _flag(True))
_METASPACE = {
    "replacement": _character("▁"),
    "prepend_scheme": _choice("always", "first", "never"),
    "split": _flag(True),
}

_TYPES: dict[str, dict[str, dict[str, _Key]]] = {
    "normalizer": {
        "BertNormalizer": {
            "clean_text": _flag(True),
            "handle_chinese_chars": _flag(True),
            "strip_accents": _Key("true, false or null", lambda v: isinstance(v, bool), None),
            "lowercase": _flag(True),
        },
        "ByteLevel": {},
        "Lowercase": {},
        "NFC": {},
        "NFD": {},
        "NFKC": {},
        "NFKD": {},
        "Nmt": {},
        "Precompiled": {"precompiled_charsmap": _Key("base64 text", _is_base64)},
        "Prepend": {"prepend": _text()},
        "Replace": _REPLACE,
        "Strip": {"strip_left": _flag(True), "strip_right": _flag(True)},
        "StripAccents": {},
    },
    "pre_tokenizer": {
        "BertPreTokenizer": {},
        "ByteLevel": _BYTE_LEVEL,
        "CharDelimiterSplit": {"delimiter": _character()},
        "Digits": {"individual_digits": _flag(False)},
        "FixedLength": {"length": _Key("a whole number above 0", lambda v: _is_count(v, 1), 5)},
        "Metaspace": _METASPACE,
        "Punctuation": {"behavior": _BEHAVIOR},
        "Split": {"pattern": _PATTERN, "behavior": _BEHAVIOR, "invert": _flag(False)},
        "UnicodeScripts": {},
        "Whitespace": {},
        "WhitespaceSplit": {},
    },
    "post_processor": {
        "BertProcessing": {"sep": _TOKEN_AND_ID, "cls": _TOKEN_AND_ID},
        "ByteLevel": _BYTE_LEVEL,
        "RobertaProcessing": {
            "sep": _TOKEN_AND_ID,
            "cls": _TOKEN_AND_ID,
            "trim_offsets": _flag(True),
            "add_prefix_space": _flag(True),
        },
        "TemplateProcessing": {
            "single": _TEMPLATE,
            "pair": _TEMPLATE,
            "special_tokens": _Key("a map", lambda value: isinstance(value, Mapping), {}),
        },
    },
    "decoder": {
        "BPEDecoder": {"suffix": _text("</w>")},
        "ByteFallback": {},
        "ByteLevel": _BYTE_LEVEL,
        "CTC": {
            "pad_token": _text("<pad>"),
            "word_delimiter_token": _text("|"),
            "cleanup": _flag(True),
        },
        "Fuse": {},
        "Metaspace": _METASPACE,
        "Replace": _REPLACE,
        "Strip": {"content": _character(" "), "start": _COUNT, "stop": _COUNT},
        "WordPiece": {"prefix": _text("##"), "cleanup": _flag(True)},
    },
}


def complete(kind: Kind, spec: Any) -> Spec | None:
    """A checked copy in today's spelling, with defaults filled in and keys in a fixed order."""
    return None if spec is None else _complete(kind, spec, depth=0)


def flatten(spec: Spec | None) -> list[Spec]:
    """The parts of a complete spec, in order and free of `Sequence`."""
    if spec is None:
        return []
    if spec["type"] != "Sequence":
        return [spec]
    members = next(spec[key] for key in _MEMBERS.values() if key in spec)
    return [part for member in members for part in flatten(member)]


def find(kind: str, *specs: Spec | None) -> Spec | None:
    """The first component of a type, in any of some specs."""
    return next((step for spec in specs for step in flatten(spec) if step["type"] == kind), None)


def arguments(spec: Spec) -> Spec:
    return {key: value for key, value in spec.items() if key != "type"}


def _complete(kind: Kind, spec: Any, depth: int) -> Spec:
    if depth > MAX_NESTING:
        raise ConfigError(f"The {kind} nests more than {MAX_NESTING} sequences. Flatten it.")
    members, types = _MEMBERS[kind], _TYPES[kind]
    if isinstance(spec, list | tuple):
        spec = {"type": "Sequence", members: spec}
    elif isinstance(spec, str):
        spec = {"type": spec}
    if not isinstance(spec, Mapping):
        raise ConfigError(f"A {kind} is a map with a `type`, or a list of them, not {spec!r:.60}.")
    given = dict(spec)
    name = given.pop("type", None) or _infer_type(kind, given)
    if name == "Sequence":
        keys = {members: _Key("a list", lambda value: isinstance(value, list | tuple))}
        listed = _fill(f"{kind} Sequence", keys, given)[members]
        return {"type": name, members: [_complete(kind, each, depth + 1) for each in listed]}
    if not isinstance(name, str) or name not in types:
        raise ConfigError(f"Unknown {kind} type {name!r:.60}. {_hint(name, [*types, 'Sequence'])}")
    _upgrade(name, given)
    return {"type": name, **copy.deepcopy(_fill(f"{kind} {name}", types[name], given))}


def _infer_type(kind: Kind, given: Spec) -> str:
    """The oldest files leave the type out, and the loader goes by the keys."""
    shapes: dict[str, Mapping[str, object]] = {**_TYPES[kind], "Sequence": {_MEMBERS[kind]: None}}
    for name, keys in shapes.items():
        if len(keys) and keys.keys() == given.keys():
            return name
    raise ConfigError(f"The {kind} needs a `type`: one of {', '.join(shapes)}.")


def _upgrade(name: str, given: Spec) -> None:
    """Accept older files, and the spellings of the loader's Python constructors."""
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


def _fill(where: str, keys: Mapping[str, _Key], given: Spec) -> Spec:
    for name in given:
        if name not in keys:
            raise ConfigError(f"Unknown key {name!r:.60} in {where}. {_hint(name, keys)}")
    filled = {}
    for name, key in keys.items():
        value = given.get(name)
        if value is None and key.default is _REQUIRED:
            raise ConfigError(f"The {where} needs `{name}`: {key.expected}.")
        if value is not None and not key.accepts(value):
            raise ConfigError(f"`{name}` in {where} must be {key.expected}, not {value!r:.60}.")
        value = key.default if value is None else value
        filled[name] = list(value) if isinstance(value, tuple) else value
    return filled


def _hint(name: object, valid: Iterable[str]) -> str:
    by_lower_case = {option.lower(): option for option in valid}
    if nearest := difflib.get_close_matches(str(name).lower()[:60], by_lower_case, 1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return (
        f"Choose from {', '.join(by_lower_case.values())}." if by_lower_case else "It takes none."
    )
