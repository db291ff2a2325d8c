"""Reads small files whole, up to a limit: a config, and the files that it names."""

import json

from isotok import storage
from isotok.errors import InputError


def read_text(path: str, limit: int) -> str:
    """Read a text file of at most `limit` bytes. Every line ending becomes LF."""
    return decode_text(read_bytes(path, limit), path).replace("\r\n", "\n").replace("\r", "\n")


def decode_text(raw: bytes, path: str) -> str:
    """Decode UTF-8, or UTF-16 or UTF-32 if there is a byte order mark."""
    encoding = json.detect_encoding(raw)
    if encoding not in ("utf-16", "utf-32") and b"\0" in raw[:4]:
        raise InputError(f"{path} is not text, or is UTF-16 with no mark. Save it as UTF-8.")
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise InputError(f"{path}, line {line}: this is not {name}. Save it as UTF-8.") from None


def read_bytes(path: str, limit: int) -> bytes:
    try:
        with storage.open_input(path) if storage.is_remote(path) else open(path, "rb") as file:
            raw: bytes = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    if len(raw) > limit:
        raise InputError(f"{path} is over the limit of {limit >> 20} MiB. Is it the right file?")
    return raw
