"""The candidates of a sweep: a config for each combination of the varied values."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from isotok import storage
from isotok.config import Config, yaml_text
from isotok.config.loading import Draft
from isotok.config.places import key_path
from isotok.errors import ConfigError, redacted

MAX_CANDIDATES = 256
_SHARED_KEYS = ("output", "run", "holdout")
_PRIVATE_KEYS = ("forbidden_tokens",)
"""The keys whose values stay out of folder names and the report, which are meant to be shared."""
_FIT_FOR_A_NAME = re.compile(r"[A-Za-z0-9_.+-]{0,31}[A-Za-z0-9_]")


class Candidate(NamedTuple):
    name: str
    """The name of its folder, such as `preset=gpt2,vocab_size=1000`."""
    options: dict[str, str]
    """Its value of each varied key, as the report shows it."""
    config: Config


class _Choice(NamedTuple):
    key: str
    value: Any
    shown: str
    name: str


def parse_vary(assignments: Iterable[str]) -> dict[str, Any]:
    """Read each `KEY=[A, B]` of `--vary`."""
    vary = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if key in vary:
            raise ConfigError(f"--vary names {key} twice. Put all its values in one list.")
        vary[key] = _parse_values(key, text)
    return vary


def _parse_values(key: str, text: str) -> Any:
    return yaml_text.parse(text, lambda line: f"--vary {key[:60]}", key_path(key)).data


def list_candidates(base: Config, vary: Mapping[str, Any]) -> list[Candidate]:
    """Apply each combination of values to `base`, as `--set` would. The last key varies fastest."""
    if not isinstance(vary, Mapping) or not vary:
        raise ConfigError("There is nothing to vary. Give, say, --vary 'preset=[gpt2, llama3]'.")
    choices = [_choices(key, values) for key, values in vary.items()]
    if (count := math.prod(map(len, choices))) > MAX_CANDIDATES:
        raise ConfigError(
            f"These values make {count:,} candidates, and the limit is {MAX_CANDIDATES}. Vary less."
        )
    return [_candidate(base, combination) for combination in product(*choices)]


def _choices(key: str, values: Any) -> list[_Choice]:
    if not isinstance(values, list | tuple | range) or not values or not key_path(key):
        raise ConfigError(
            f"--vary {key[:60]} needs a key and a list, such as 'vocab_size=[32768, 65536]'."
        )
    if (section := key_path(key)[0]) in _SHARED_KEYS:
        raise ConfigError(f"--vary {key}: all candidates share `{section}`. Set it once.")
    choices: list[_Choice] = []
    for number, value in enumerate(values[: MAX_CANDIDATES + 1], 1):
        text = redacted(value if isinstance(value, str) else json.dumps(value, default=str))
        if any(value == earlier.value for earlier in choices):
            raise ConfigError(f"--vary {key}: value {number} is listed twice. Remove it.")
        shown = f"value{number}" if section in _PRIVATE_KEYS else text
        # Some filesystems ignore case.
        is_taken = any(f"{key}={shown}".lower() == earlier.name.lower() for earlier in choices)
        label = shown if _FIT_FOR_A_NAME.fullmatch(shown) and not is_taken else f"value{number}"
        choices.append(_Choice(key, value, shown, f"{key}={label}"))
    return choices


def _candidate(base: Config, combination: Sequence[_Choice]) -> Candidate:
    name, draft = ",".join(choice.name for choice in combination), Draft(base)
    if not re.fullmatch(r"[^/\\]{1,200}", name):
        raise ConfigError(f"{name[:200]} cannot name a folder. Vary fewer keys, or whole sections.")
    for choice in combination:
        draft.put(key_path(choice.key), choice.value, f"--vary {choice.key}")
    draft.put(("output",), storage.join(str(base.output), name))
    return Candidate(name, {choice.key: choice.shown for choice in combination}, draft.finish())
