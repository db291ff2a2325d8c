"""Tokenizers made earlier or elsewhere, read from a file, a folder, the hub or an object."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from isotok.errors import InputError, IsotokError
from isotok.tokenizer_file.locating import HubName, find_parts, is_hub_name
from isotok.tokenizer_file.parsing import respell
from isotok.tokenizer_file.roles import work_out_roles

__all__ = ["Existing", "HubName", "faults_of", "is_hub_name", "read_tokenizer"]


@dataclass(frozen=True)
class Existing:
    document: dict[str, Any]
    """`tokenizer.json` in format 1.0, as it is spelled today."""
    config: dict[str, Any]
    """`tokenizer_config.json`, or nothing."""
    chat_template: str | None
    roles: dict[str, str]
    origin: str = "tokenizer.json"
    """What to call it in a message."""

    @cached_property
    def ids(self) -> dict[str, int]:
        added = {token["content"]: token["id"] for token in self.document["added_tokens"]}
        vocab = self.document["model"]["vocab"]
        if isinstance(vocab, list):
            vocab = {token: id for id, (token, _) in enumerate(vocab)}
        return {**added, **vocab}

    @cached_property
    def size(self) -> int:
        """One more than the highest id."""
        return max(self.ids.values(), default=-1) + 1


def read_tokenizer(source: object) -> Existing:
    """Raises InputError for anything that is not a tokenizer. `source` is never changed."""
    origin, written, config, chat_template = find_parts(source)
    with faults_of(origin):
        document = respell(written)
        roles = work_out_roles(document, config, written.get("role_to_token") or {})
    return Existing(document, config, chat_template or _template_in(config), roles, origin)


@contextmanager
def faults_of(origin: str) -> Iterator[None]:
    """Whatever goes wrong in reading a tokenizer.json becomes an InputError that names it."""
    try:
        yield
    except IsotokError as error:
        if str(error).startswith(origin):
            raise
        raise InputError(f"{origin}: {error}") from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{origin} is not a valid tokenizer.json: {fault}. Save or download it again."
        ) from None


def _template_in(config: dict[str, Any]) -> str | None:
    match config.get("chat_template"):
        case str(template) | {"default": str(template)}:
            return template
        case list(named):
            for entry in named:
                match entry:
                    case {"name": "default", "template": str(template)}:
                        return template
    return None
