"""From a file, a mapping, `--set` and keyword arguments to a checked `Config`."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic_core import ValidationError

from isotok import storage
from isotok.config import error_messages
from isotok.config.in_memory import as_sources
from isotok.config.paths import anchored
from isotok.config.places import KeyPath, Places, dotted, key_path
from isotok.config.schema import Config
from isotok.config.section import Section
from isotok.errors import ConfigError, InputError, redacted, shown
from isotok.storage.small_files import read_text
from isotok.text.specs import Kind

ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str]
Schema = TypeVar("Schema", bound=Section)

_EXCLUDE_EACH_OTHER = (
    ("preset", "like", "extend"),
    ("vocab_size", "extend"),
    ("limit_alphabet", "character_coverage"),
)
_SET_BY_THE_BASE = (
    "model", "normalizer", "pre_tokenizer", "post_processor", "byte_fallback",
    "continuing_subword_prefix", "end_of_word_suffix", "special_tokens", "special_position",
    "reserved_tokens", "sentinels", "added_tokens", "roles",
)  # fmt: skip


def load(config: ConfigLike | None = None, overrides: Iterable[str] = (), **keys: Any) -> Config:
    """Read and check a config, and return it as a `Config`. The corpus is not opened.

    Args:
        config: The path of a YAML or JSON file, a mapping of config keys, or a `Config`. It is not
            changed. Relative paths in a file start at the file's folder.
        overrides: `KEY=VALUE` texts as `--set` takes them, applied in order.
        **keys: Config keys, which are applied last. Each replaces that key whole.

    Raises:
        ConfigError: A key is unknown, missing or has a bad value. The message names its line.

    >>> from isotok.config import load
    >>> config = load({"corpus": "data", "vocab_size": 1000}, ["run.workers=2"], preset="gpt2")
    >>> config.preset, config.run.workers
    ('gpt2', 2)
    """
    draft = Draft(config)
    for override in overrides:
        draft.override(override)
    for name, value in keys.items():
        draft.put((name,), as_sources(value) if name == "corpus" else value)
    return draft.finish()


class Draft:
    """A config as plain data, while the file, flags and `--set` are applied in turn."""

    def __init__(self, config: ConfigLike | None = None) -> None:
        self.data: dict[str, Any] = {}
        self._places = Places()
        if isinstance(config, str | os.PathLike):
            self._read(os.fspath(config))
        elif isinstance(config, Config):
            self.data = anchored(config, (), ".")
            self._places = Places(dict(config._places.known))
        elif isinstance(config, Mapping):
            for name, value in config.items():
                self.put((name,), as_sources(value) if name == "corpus" else value)
        elif config is not None:
            raise ConfigError(
                f"A config is a path, a mapping or a Config, not a {type(config).__name__}. "
                "Pass documents as corpus=..."
            )

    def override(self, assignment: str) -> None:
        """Apply `KEY=VALUE`: a dotted key, in which a number picks from a list, and YAML."""
        from isotok.config import yaml_text  # Waits for start-up's sake: it imports ruamel.

        name, equals, text = assignment.partition("=")
        is_private = name.strip().startswith("forbidden_tokens")
        place = f"--set {name if is_private else redacted(assignment)[:60]}"
        if not equals or not (key := key_path(name)):
            raise ConfigError(f"{place}: write it as KEY=VALUE, such as run.workers=4.")
        # YAML would read a value such as WordPiece's ## as a comment.
        is_marker = text.startswith("#")
        value = text if is_marker else yaml_text.parse(text, lambda line: place, key).data
        self.put(key, value, place)

    def put(self, key: KeyPath, value: Any, place: str = "") -> None:
        """Set one value. Its relative paths start at the working directory."""
        self._places.replace(key, place)
        self.data = self._with(self.data, key, 0, anchored(value, key, "."))

    def finish(self, needs_size: bool = True) -> Config:
        """Check the draft and return it as a `Config`. `needs_size` requires `vocab_size`."""
        config = self.validated(Config).replace(_places=self._places)
        _check_choices(config, needs_size)
        return config

    def validated(self, schema: type[Schema]) -> Schema:
        """The draft as `schema`. Raises ConfigError with the place of the first fault."""
        try:
            return schema.of(self.data)
        except ValidationError as failure:
            raise error_messages.explain(failure, schema, self._places) from None

    def _read(self, path: str) -> None:
        from isotok.config import yaml_text  # Waits for start-up's sake: it imports ruamel.

        try:
            text = read_text(path, yaml_text.MAX_BYTES)
        except InputError as error:
            raise ConfigError(str(error)) from None
        if re.match(r'\s*\{\s*"format":\s*"isotok-run"', text):
            raise ConfigError(
                f"{path} is the record of a run, not a config. To train again from it, use "
                f"`isotok reproduce {shlex.quote(os.path.dirname(path) or '.')}`."
            )
        data, lines = yaml_text.parse(text, lambda line: f"{path}, line {line}")
        if not isinstance(data, dict):
            raise ConfigError(
                f"{path} is not a config: it must hold lines such as `vocab_size: 32768`. "
                "`isotok init` prints an example."
            )
        self.data = anchored(data, (), "." if storage.is_remote(path) else os.path.dirname(path))
        self._places = Places({(): path} | {key: f"{path}, line {n}" for key, n in lines.items()})

    def _with(self, parent: Any, key: KeyPath, depth: int, value: Any) -> Any:
        """A copy of `parent`, which stands at `key[:depth]`, with `value` at `key`."""
        if depth == len(key):
            return value
        part = key[depth]
        if isinstance(part, int) and not isinstance(parent, list):
            parent = [] if parent is None else [parent]
        if isinstance(parent, list) and isinstance(part, int) and part <= len(parent):
            item = parent[part] if part < len(parent) else None
            return [*parent[:part], self._with(item, key, depth + 1, value), *parent[part + 1 :]]
        if isinstance(parent, list) and isinstance(part, str) and len(parent) == 1:
            return [self._with(parent[0], key, depth, value)]
        if isinstance(parent, str) and key[0] in ("corpus", "special_tokens", "added_tokens"):
            parent = {"path" if key[0] == "corpus" else "content": parent}
        if parent is None or isinstance(parent, dict):
            parent = parent or {}
            return parent | {part: self._with(parent.get(part), key, depth + 1, value)}
        where = dotted(key[:depth])
        if isinstance(parent, list):
            remedy = f"is a list. Pick from it by a number, from 0 to {len(parent)} to add one"
        else:
            remedy = f"is {shown(parent)}, which has no keys. Set it whole"
        raise self._places.error(key, f"{where} {remedy}.")


def _check_choices(config: Config, needs_size: bool) -> None:
    for keys in _EXCLUDE_EACH_OTHER:
        given = [key for key in keys if getattr(config, key) not in (None, ())]
        if len(given) > 1:
            raise config.error((given[1],), f"Give {given[0]} or {given[1]}, not both.")
    if config.split and config.extend:
        raise config.error(("split",), "With extend, write the new split as extend.split.")
    if config.split and "pre_tokenizer" in config.given():
        raise config.error(("split",), "Give split or pre_tokenizer, not both.")
    for place, path in {
        ("output",): config.output,
        ("run", "work_dir"): config.run.work_dir,
        ("run", "holdout_file"): config.run.holdout_file,
    }.items():
        try:
            storage.require_writable(path or "")
        except ConfigError as error:
            raise config.error(place, str(error)) from None
    if needs_size and not config.vocab_size and not config.extend:
        raise config.error(("vocab_size",), "vocab_size is required, such as 32768. Add it.")
    for key in _SET_BY_THE_BASE if config.extend else ():
        is_default = getattr(config, key) is None and key not in get_args(Kind)
        if key in config.given() and not is_default:
            raise config.error((key,), f"extend keeps the base's {key}. Remove {key}.")
