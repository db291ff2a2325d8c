"""gzip, bz2, xz and zstd, recognised by content. A damaged or cut file is always an error."""

import bz2
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from isotok.common.formatting import quantity
from isotok.corpus import limits
from isotok.errors import InputError
from isotok.storage import File

Read = Callable[[int], bytes]

_SIGNATURES = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
_STORED_BYTES = 256 << 10
_FIRST_BYTES = 32 << 10
_CHUNK_BYTES = 256 << 10  # A chunk is copied twice, which is cheap while it fits in the cache.
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def recognise(head: bytes) -> str | None:
    """The codec that a file's first bytes name, if any."""
    return next((codec for codec, signature in _SIGNATURES.items() if signature.match(head)), None)


def zstd_window(frame: bytes) -> int:
    """The window that a zstd frame's header asks for (RFC 8878, 3.1.1.1), or 0 for other data."""
    if len(frame) < 6 or not frame.startswith(b"\x28\xb5\x2f\xfd"):
        return 0
    if not frame[4] & 0x20:
        return (8 + (frame[5] & 7)) << (7 + (frame[5] >> 3))
    # The window of a single segment is its content, whose size follows any dictionary's id.
    start = 5 + (0, 1, 2, 4)[frame[4] & 3]
    return int.from_bytes(frame[start : start + (1 << (frame[4] >> 6))], "little")


def decompress(read: Read, codec: str, file: File, memory: int | None) -> Iterator[bytes]:
    """A file's content. A window is refused only once it fills more than `memory` allows."""
    total = 0
    for chunk, held in _member_chunks(read, codec, file.path):
        total += len(chunk)
        check_expansion(file.path, file.size, total)
        if memory and min(held, total) > limits.WINDOW_SHARE * memory:
            raise InputError(
                f"{file.path} was compressed with a zstd window of {quantity(held, 'B')}, which "
                "does not fit in memory. Raise `run.memory`, or decompress the file."
            )
        yield chunk


def check_expansion(path: str, stored: int, expanded: int) -> None:
    """Refuse a decompression bomb."""
    if expanded > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * stored):
        raise InputError(
            f"{path} expands to more than {limits.EXPANSION:,} times its size, which is the limit. "
            "If it really is a corpus, store it uncompressed."
        )


def _member_chunks(read: Read, codec: str, path: str) -> Iterator[tuple[bytes, int]]:
    """Decompress each member (each stream that was concatenated into the file) in turn.

    Each chunk comes with the size of its member's zstd window.
    `bz2.open` and its like will not do: they silently drop a damaged member after the first.
    """
    new_decoder, damage = _library(codec)
    # Chunks start small, as a file is often opened only to see its first bytes.
    data, size = b"", _FIRST_BYTES
    while data or (data := read(_STORED_BYTES)):
        # Zeros may pad the space between members, and the end. zstd has frames for that.
        if codec != "zstd" and not (data := data.lstrip(b"\0")):
            continue
        decoder, window = new_decoder(), zstd_window(data)
        while not decoder.eof:
            try:
                chunk = decoder.decompress(data, size)
            except damage as error:
                raise _unreadable(path, codec, str(error)) from None
            yield chunk, window
            size = min(size + len(chunk), _CHUNK_BYTES)
            data = getattr(decoder, "unconsumed_tail", b"")
            if not (chunk or data or decoder.eof or (data := read(_STORED_BYTES))):
                raise _unreadable(path, codec, "the data ends early")
        data = decoder.unused_data


def _unreadable(path: str, codec: str, reason: str) -> InputError:
    if "too much memory" in reason:
        return InputError(
            f"{path} was compressed with a zstd window above the limit of 2 GiB. Decompress it."
        )
    return InputError(
        f"{path} is truncated or damaged ({codec}: {reason}). Copy or download it again."
    )


def _library(codec: str) -> tuple[Callable[[], Any], type[Exception]]:
    """A factory of decoders for one member, and the exception that means damaged data."""
    if codec == "gzip":
        return lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), zlib.error
    if codec == "bz2":
        return bz2.BZ2Decompressor, OSError
    if codec == "xz":
        return lambda: lzma.LZMADecompressor(memlimit=2 << 30), lzma.LZMAError
    zstd = import_module(_ZSTD)
    options = {zstd.DecompressionParameter.window_log_max: 31}
    return lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError
