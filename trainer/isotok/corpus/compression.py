"""gzip, bz2, xz and zstd, recognised by content. A damaged or cut file is always an error."""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from isotok.corpus import limits
from isotok.errors import InputError

Read = Callable[[int], bytes]

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_CHUNK_BYTES = 256 << 10
_DECODERS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "bz2": bz2.BZ2Decompressor,
    "xz": lambda: lzma.LZMADecompressor(memlimit=2 << 30),
}


class _Damaged(Exception):
    """The data cannot be decompressed, as opposed to a failure to read the file."""


def recognise(head: bytes) -> str | None:
    match = _MAGIC.match(head)
    return match.lastgroup if match else None


def decompress(read: Read, codec: str, path: str, size: int) -> Iterator[bytes]:
    total = 0
    try:
        for chunk in _zstd_chunks(read) if codec == "zstd" else _member_chunks(read, codec):
            total += len(chunk)
            check_expansion(path, size, total)
            yield chunk
    except _Damaged as error:
        if "too much memory" in str(error):
            raise InputError(
                f"{path} was compressed with a zstd window above 128 MiB. "
                "Compress it again without --long."
            ) from None
        raise InputError(
            f"{path} is truncated or damaged ({codec}: {error}). Copy or download it again."
        ) from None


def check_expansion(path: str, stored: int, expanded: int) -> None:
    if expanded > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * stored):
        raise InputError(
            f"{path} expands to more than {limits.EXPANSION:,} times its size, which is the limit. "
            "If it really is a corpus, store it uncompressed."
        )


def _member_chunks(read: Read, codec: str) -> Iterator[bytes]:
    """Not `bz2.open` and its like, which silently drop a damaged member after the first."""
    data = b""
    while data or (data := read(_CHUNK_BYTES)):
        # Zeros may pad the space between members, and the end.
        if not (data := data.lstrip(b"\0")):
            continue
        decoder = _DECODERS[codec]()
        while not decoder.eof:
            try:
                chunk = decoder.decompress(data, _CHUNK_BYTES)
            except (OSError, zlib.error, lzma.LZMAError) as error:
                raise _Damaged(error) from None
            yield chunk
            data = getattr(decoder, "unconsumed_tail", b"")
            if not (chunk or data or decoder.eof or (data := read(_CHUNK_BYTES))):
                raise _Damaged("the data ends early")
        data = decoder.unused_data


def _zstd_chunks(read: Read) -> Iterator[bytes]:
    import pyarrow as pa

    # Arrow closes the file that it is given, and ours must stay open.
    source = SimpleNamespace(read=read, closed=False, close=lambda: None)
    stream = pa.CompressedInputStream(pa.PythonFile(source, "r"), "zstd")
    try:
        yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")
    except OSError as error:
        if error.errno is not None:
            raise
        raise _Damaged(error) from None
