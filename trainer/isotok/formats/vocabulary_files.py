"""Reading vocab.txt, vocab.json, merges.txt and tiktoken ranks, as people save them."""

import base64
import codecs
import json
import os
from typing import Any, AnyStr, BinaryIO

from isotok.errors import InputError
from isotok.storage.small_files import decode_text, read_bytes
from isotok.tokenizer_file.parsing import parse_json

File = str | os.PathLike[str] | BinaryIO

MAX_BYTES = 256 << 20


def name_of(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "the stream"))


def read_lines_as_ids(file: File) -> dict[str, int]:
    """vocab.txt: a token's id is its line's number, from 0.

    As in `tokenizers`, a blank line is the empty token, which has the id of the last of them.
    """
    ids: dict[str, int] = {}
    for number, line in enumerate(_lines(file), 1):
        if not line:
            ids.pop(line, None)
        _add_once(ids, line, number - 1, file, number)
    return ids


def read_json_ids(file: File) -> dict[str, int]:
    """vocab.json: an object from tokens to ids."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        ids: dict[str, Any] = {}
        for token, id in pairs:
            if token in ids and ids[token] != id:
                raise InputError(f"{name_of(file)} lists {token!r} twice. Remove one.")
            ids[token] = id
        return ids

    ids = parse_json(_text(file), name_of(file), object_pairs_hook=without_repeats)
    if isinstance(ids.get("model"), dict):
        raise InputError(
            f"{name_of(file)} must be one object from tokens to whole numbers. "
            "For a tokenizer.json, use Tokenizer.load."
        )
    for token, id in ids.items():
        if type(id) is not int:
            raise InputError(
                f"{name_of(file)} gives {token!r} the id {json.dumps(id):.40}. "
                "Write it as a whole number, with no point or quotes."
            )
    return ids


def read_merges(file: File) -> list[list[str]]:
    """merges.txt: two tokens on each line."""
    merges = []
    for number, line in enumerate(_lines(file), 1):
        pair = list(filter(None, line.rstrip("\r").split(" ")))
        if not pair or (number == 1 and line.startswith("#version")):
            continue
        if len(pair) != 2:
            raise _fault(file, number, "expected two tokens with a space between them.")
        merges.append(pair)
    return merges


def read_ranks(file: File) -> dict[bytes, int]:
    """tiktoken: a token in base64 and its rank on each line."""
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(_lines(file), 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            token, rank = base64.b64decode(encoded, validate=True), int(digits)
        except ValueError:
            raise _fault(file, number, "expected a token in base64, then its rank.") from None
        _add_once(ranks, token, rank, file, number)
    return ranks


def _add_once(ids: dict[AnyStr, int], token: AnyStr, id: int, file: File, line: int) -> None:
    if token in ids:
        raise _fault(file, line, f"{token!r} already has id {ids[token]}. Change one.")
    ids[token] = id


def _lines(file: File) -> list[str]:
    """Without the blanks at their ends, nor blank lines at the end of the file."""
    text = _text(file)
    lines = text.split("\n" if "\n" in text else "\r")
    # Where no other line ends in a CR, one on a line of its own is the token "\r".
    has_crlf = any(line.endswith("\r") and line != "\r" for line in lines)
    lines = [line if line == "\r" and not has_crlf else line.rstrip(" \t\r") for line in lines]
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise InputError(f"{name_of(file)} is empty. Export or download it again.")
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
