"""Reading vocab.txt, vocab.json, merges.txt and tiktoken ranks, as people save them."""

import base64
import codecs
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, TypeVar

from isotok.config.files import decode_text, read_bytes
from isotok.errors import InputError

File = str | os.PathLike[str] | BinaryIO
Key = TypeVar("Key", str, bytes)

MAX_BYTES = 256 << 20


def name_of(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "the stream"))


def read_lines_as_ids(file: File) -> dict[str, int]:
    """vocab.txt: a token's id is its line's number, from 0."""
    lines = [line.rstrip(" \t") or line for line in _lines(file)]
    for number, line in enumerate(lines, 1):
        if not line:
            raise _fault(file, number, "a blank line would shift every later id. Remove it.")
    return _unique(file, ((id + 1, token, id) for id, token in enumerate(lines)))


def read_json_ids(file: File) -> dict[str, int]:
    """vocab.json: an object from tokens to ids."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        ids: dict[str, Any] = {}
        for token, id in pairs:
            if ids.setdefault(token, id) != id:
                raise InputError(f"{name_of(file)} lists {token!r} twice. Remove one.")
        return ids

    try:
        ids = json.loads(_text(file), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise _fault(file, error.lineno, f"this is not JSON ({error.msg}).") from None
    except RecursionError:
        ids = None
    if not isinstance(ids, dict) or any(type(id) is not int for id in ids.values()):
        raise InputError(
            f"{name_of(file)} must be one object from tokens to whole numbers. "
            "For a tokenizer.json, use Tokenizer.load."
        )
    return ids


def read_merges(file: File) -> list[list[str]]:
    """merges.txt: two tokens on each line."""
    merges = []
    for number, line in enumerate(_lines(file), 1):
        parts = list(filter(None, line.rstrip("\t ").split(" ")))
        if not parts or (number == 1 and line.startswith("#version")):
            continue
        if len(parts) != 2:
            raise _fault(file, number, "expected two tokens with a space between them.")
        merges.append(parts)
    return merges


def read_ranks(file: File) -> dict[bytes, int]:
    """tiktoken: a token in base64 and its rank on each line."""

    def entries() -> Iterator[tuple[int, bytes, int]]:
        for number, line in enumerate(_lines(file), 1):
            if not line.strip():
                continue
            try:
                token, rank = line.split()
                entry = number, base64.b64decode(token, validate=True), int(rank)
            except ValueError:
                raise _fault(file, number, "expected a token in base64, then its rank.") from None
            yield entry

    return _unique(file, entries())


def _unique(file: File, entries: Iterable[tuple[int, Key, int]]) -> dict[Key, int]:
    ids: dict[Key, int] = {}
    for number, token, id in entries:
        if token in ids:
            raise _fault(file, number, f"{token!r} already has id {ids[token]}. Change one.")
        ids[token] = id
    if not ids:
        raise InputError(f"{name_of(file)} has no tokens.")
    return ids


def _lines(file: File) -> list[str]:
    """A CR is part of the terminator only if every line has one, so that "\\r" can be a token."""
    text = _text(file)
    if "\n" not in text:
        terminator = "\r"
    else:
        terminator = "\r\n" if text.count("\r\n") == text.count("\n") else "\n"
    lines = text.split(terminator)
    while lines and not lines[-1]:
        lines.pop()
    for number, line in enumerate(lines, 1):
        if terminator == "\n" and line.endswith("\r") and line.strip():
            raise _fault(file, number, "line endings are mixed. Save the file with LF or CRLF.")
    return lines


def _text(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        raw = read_bytes(os.fspath(file), MAX_BYTES)
    else:
        raw = file.read(MAX_BYTES + 1)
        if not isinstance(raw, bytes):
            raise TypeError(f"Open {name_of(file)} in binary mode.")
        if len(raw) > MAX_BYTES:
            raise InputError(f"{name_of(file)} is over the limit of {MAX_BYTES >> 20} MiB.")
    text = decode_text(raw, name_of(file))
    first, _, rest = text.partition("\n")
    # U+FEFF before "#" is no byte order mark in a file that also lists "#".
    if raw.startswith(codecs.BOM_UTF8) and first and first in rest.split("\n"):
        return f"\ufeff{text}"
    return text


def _fault(file: File, line: int, message: str) -> InputError:
    return InputError(f"{name_of(file)}, line {line}: {message}")
