"""An open corpus file, which is decompressed and turned into UTF-8 as it is read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from isotok import storage
from isotok.corpus import compression, encodings
from isotok.corpus.batches import BATCH_BYTES
from isotok.corpus.buffers import Fill, fill_from_chunks, fill_from_range
from isotok.errors import InputError

HEAD_BYTES = 32 << 10


class InputFile:
    """An open file, with the compression and encoding that its first bytes show."""

    def __init__(
        self, file: storage.File, stream: BinaryIO, encoding: str, memory: int | None
    ) -> None:
        self.file = file
        self._memory = memory
        self._stream = stream
        stored_head = self.read_at(0, min(HEAD_BYTES, file.size))
        self.codec = compression.recognise(stored_head)
        self.binary_head = _head(self._binary_chunks()) if self.codec else stored_head
        """The first bytes, decompressed."""
        self.encoding, self.mark_length = encodings.recognise(self.binary_head, encoding)
        self.head = self.binary_head[self.mark_length :]
        """The first text, as UTF-8 with no byte order mark."""
        if self.encoding != "utf-8":
            self.head = _head(self.chunks())

    @property
    def is_plain(self) -> bool:
        """Whether the file's bytes are its text, so that reading may start anywhere."""
        return self.codec is None and self.encoding == "utf-8"

    @property
    def has_cr_lines(self) -> bool:
        """Whether lines end in a lone CR, as on classic Mac OS."""
        return b"\n" not in self.head and b"\r" in self.head[:-1]

    def read_at(self, start: int, size: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(size)

    def fill(self, start: int, stop: int) -> Fill:
        """Reads a range of a plain file. A compressed or re-encoded file is read to its end."""
        if not self.is_plain:
            return fill_from_chunks(self.chunks(start))
        if stop <= len(self.binary_head):
            return fill_from_chunks([self.binary_head[start:stop]])
        return fill_from_range(self._stream, start, stop)

    def chunks(self, start: int | None = None) -> Iterator[bytes]:
        """All the text, not yet validated. A byte order mark is kept only if `start` is 0."""
        chunks = self._binary_chunks()
        if start != 0:
            chunks = _without_first(chunks, self.mark_length)
        if self.encoding == "utf-8":
            return chunks
        return encodings.to_utf8(chunks, self.encoding, self.file.path)

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        """The decompressed bytes, as a seekable file."""
        if self.codec is None:
            self._stream.seek(0)
            yield self._stream
            return
        import tempfile  # Imported late for a faster start: few runs need it.

        with tempfile.TemporaryFile() as spool:
            spool.writelines(self._binary_chunks())
            spool.seek(0)
            yield spool

    def _binary_chunks(self) -> Iterator[bytes]:
        position = 0

        def read(size: int) -> bytes:
            nonlocal position
            data = self.read_at(position, size)
            position += len(data)
            return data

        if self.codec:
            return compression.decompress(read, self.codec, self.file, self._memory)
        return iter(lambda: read(min(BATCH_BYTES, HEAD_BYTES + position)), b"")


@contextmanager
def open_input_file(
    file: storage.File, encoding: str, memory: int | None = None
) -> Iterator[InputFile]:
    try:
        with storage.open_input(file) as stream:
            yield InputFile(file, stream, encoding, memory)
    except FileNotFoundError:
        raise InputError(
            f"{file.path} cannot be found: it was removed during the run, it is a broken link, "
            "or not every machine can see it."
        ) from None
    except PermissionError as error:
        raise InputError(f"{file.path} cannot be read. {error.strerror}.") from None


def _head(chunks: Iterable[bytes]) -> bytes:
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= HEAD_BYTES:
            break
    return head[:HEAD_BYTES]


def _without_first(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[count:]
        count = max(0, count - len(chunk))
