"""Turns pydantic's validation errors into one sentence with the place and the remedy."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic_core import ErrorDetails, ValidationError

from isotok.config.places import KeyPath, Places, dotted
from isotok.config.section import Section
from isotok.config.tokenizer_config import USUAL_KEYS
from isotok.errors import ConfigError, shown, suggest

_OTHER_TRAINERS_NAMES = {
    "files": "corpus",
    "input": "corpus",
    "data": "corpus",
    "model_type": "model",
    "model_prefix": "output",
    "output_dir": "output",
    "num_threads": "run.workers",
    "user_defined_symbols": "added_tokens",
    "control_symbols": "special_tokens",
    "max_piece_length": "max_token_length",
    "max_sentencepiece_length": "max_token_length",
    **{f"{role}_token": f"roles.{role}" for role in ("bos", "eos", "unk", "pad", "cls", "sep")},
}
_EXPECTED = {
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "decimal_parsing": "a number, with a point for decimals",
    "decimal_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "text, in quotes if need be",
    "string_too_short": "at least one character",
    "tuple_type": "a list",
    "dict_type": "a mapping of keys to values",
}


def explain(failure: ValidationError, schema: type[Section], places: Places) -> ConfigError:
    # A mistyped key is reported as both unknown and missing. The unknown key is the cause.
    problem = min(failure.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = tuple(part for part in problem["loc"] if not _is_branch(part, problem))
    return places.error(key, _sentence(problem, key, schema))


def _is_branch(part: str | int, problem: ErrorDetails) -> bool:
    """Whether this part of an error's location names a member of a union, and not a key."""
    is_unknown_key = problem["type"] == "extra_forbidden" and part == problem["loc"][-1]
    return "[" in str(part) and not is_unknown_key


def _sentence(problem: ErrorDetails, key: KeyPath, schema: type[Section]) -> str:
    name = dotted(tuple(part for part in key if isinstance(part, str))) or "config"
    kind, value = problem["type"], problem["input"]
    if kind == "extra_forbidden":
        return f"Unknown key {shown(name)}. {_remedy_for_key(key, schema)}"
    if key[:1] == ("forbidden_tokens",) and kind in _EXPECTED:  # The value is private.
        return f"{name} must be {_EXPECTED[kind]}."
    if kind == "missing":
        return f"{name} is required. Add it."
    if kind == "too_short":
        return f"{name} must be one entry or more, but is empty."
    if kind == "literal_error":
        choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{name} cannot be {shown(value)}. {suggest(value, choices)}"
    if kind == "value_error":
        return f"{name}: {str(problem['ctx']['error']).rstrip('.')}."
    if kind in _EXPECTED:
        return f"{name} must be {_EXPECTED[kind]}, not {shown(value)}."
    reason = problem["msg"].removeprefix("Input ").removeprefix("String ")
    return f"{name} {reason[0].lower()}{reason[1:]}, but is {shown(value)}."


def _remedy_for_key(key: KeyPath, schema: type[Section]) -> str:
    *parents, wrong = (str(part) for part in key if isinstance(part, str))
    if wrong != wrong.strip():
        return "It has a no-break space or the like. Indent with plain spaces."
    section = schema
    for parent in parents:
        section = next(_sections_in(section.annotations()[parent]))
    if section is not schema and wrong in schema.annotations():
        return "It belongs at the top level."
    if section is schema:
        if _OTHER_TRAINERS_NAMES.get(wrong, "").partition(".")[0] in schema.annotations():
            return f"Did you mean {_OTHER_TRAINERS_NAMES[wrong]!r}?"
        if wrong in USUAL_KEYS:
            return f"It belongs under 'tokenizer_config', as tokenizer_config.{wrong}."
        for parent in filter(schema.annotations().__contains__, ("run", "corpus", "roles")):
            if wrong in next(_sections_in(schema.annotations()[parent])).annotations():
                return f"It belongs under {parent!r}."
    return suggest(wrong, (name for name in section.annotations() if name not in section.unlisted))


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
