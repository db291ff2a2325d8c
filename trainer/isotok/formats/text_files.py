"""Reads a vocabulary's text files from a path or a stream, and names the line of an error."""

import codecs
import os
from typing import AnyStr, BinaryIO

from isotok.errors import InputError
from isotok.storage.small_files import decode_text, read_bytes

File = str | os.PathLike[str] | BinaryIO

MAX_BYTES = 256 << 20


def name_of(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "the stream"))


def add_once(ids: dict[AnyStr, int], token: AnyStr, id: int, file: File, line: int) -> None:
    """Give `token` its id. A token that is listed twice is an error."""
    if token in ids:
        raise line_error(file, line, f"{token!r} already has id {ids[token]}. Change one.")
    ids[token] = id


def read_lines(file: File) -> list[str]:
    """The file's lines, without trailing blanks and without blank lines at the end."""
    text = read_text(file)
    lines = text.split("\n" if "\n" in text else "\r")
    # Where no other line ends in a CR, one on a line of its own is the token "\r".
    has_crlf = any(line.endswith("\r") and line != "\r" for line in lines)
    lines = [line if line == "\r" and not has_crlf else line.rstrip(" \t\r") for line in lines]
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise InputError(f"{name_of(file)} is empty. Export or download it again.")
    return lines


def read_text(file: File) -> str:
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


def line_error(file: File, line: int, message: str) -> InputError:
    return InputError(f"{name_of(file)}, line {line}: {message}")
