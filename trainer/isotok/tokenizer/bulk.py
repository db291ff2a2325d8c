"""Encodes documents a chunk at a time, so that threads share the work and Ctrl-C is prompt."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.text import cuts
from isotok.text.steps import Splitter, Step
from isotok.tokenizer.seams import Seams
from isotok.tokenizer_file import TokenizerFile

CHUNK_BYTES = 1 << 19

_FindCut = Callable[[memoryview, int, int], int | None]


class Column(NamedTuple):
    """The ids of many documents. Document i has `ids[first[i]:first[i + 1]]`."""

    ids: NDArray[np.uint32]
    first: NDArray[np.int64]

    def occurrences(self, ids: list[int]) -> NDArray[np.int64]:
        """How many of each document's tokens are among `ids`."""
        return np.diff(np.flatnonzero(np.isin(self.ids, ids)).searchsorted(self.first))


class _Chunk(NamedTuple):
    documents: Strings
    continues: bool


class BulkEncoder:
    """Encodes many documents to one array of ids. Threads may share an encoder."""

    def __init__(self, tokenizer: TokenizerFile, parse_special_tokens: bool) -> None:
        self._tokenizer = tokenizer
        self._parse_special_tokens = parse_special_tokens
        # Plain text has the index -1, which picks the last of these.
        self._added_ids = np.array([*tokenizer.added.values(), -1], np.int32)
        self._verdicts: cuts.Verdicts = {}
        self._pipeline, self._encoder = pipeline, encoder = tokenizer.encoding(parse_special_tokens)
        steps = pipeline.native_steps(parse_special_tokens)
        self.native = None if steps is None else _core.Pipeline(steps, self._added_ids, encoder)
        """The pipeline and the model as one native call, where every step allows it."""

    def encode(self, documents: Strings, continues: bool, threads: int) -> Column:
        # With no work to share, larger chunks save copying their ids together.
        size = CHUNK_BYTES * (16 if threads == 1 and self.native else 1)
        if documents.offsets[-1] - documents.offsets[0] <= size:
            return self._encode_chunk(_Chunk(documents, continues))
        chunks = list(_chunks(documents, continues, size, self.find_cut))
        if threads == 1:
            return _join(chunks, list(map(self._encode_chunk, chunks)))
        with ThreadPoolExecutor(threads) as pool:
            return _join(chunks, list(pool.map(self._encode_chunk, chunks)))

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        if self._steps_and_seams:
            return cuts.find_cut(self._steps_and_seams, self._verdicts, buffer, start, stop)
        return self._tokenizer.pipeline.find_cut(buffer, start, stop)

    @cached_property
    def _steps_and_seams(self) -> list[Step] | None:
        steps = self._tokenizer.pipeline.steps()
        if any(isinstance(step, Splitter) for step in steps) or not Seams.apply_to(self._tokenizer):
            return None
        return [*steps, Seams(self._tokenizer)]

    def _encode_chunk(self, chunk: _Chunk) -> Column:
        if self.native:
            return Column(*self.native.encode(*chunk))
        segments = self._pipeline.segments(*chunk, self._parse_special_tokens)
        fixed = self._added_ids[segments.added]
        ids, first = self._encoder.encode(segments.texts, fixed, segments.scanner)
        return Column(ids, first[segments.first])


def _chunks(documents: Strings, continues: bool, size: int, find_cut: _FindCut) -> Iterator[_Chunk]:
    start = 0
    while start < len(documents):
        limit = documents.offsets[start] + size
        stop = int(np.searchsorted(documents.offsets, limit, "right")) - 1
        if stop > start:
            yield _Chunk(documents.slice(start, stop), continues)
        else:
            document = documents.slice(start, start + 1).content
            yield from _cut_document(document, continues, size, find_cut)
        start, continues = max(stop, start + 1), False


def _cut_document(
    document: NDArray[np.uint8], continues: bool, size: int, find_cut: _FindCut
) -> Iterator[_Chunk]:
    start, end = 0, len(document)
    while start < end:
        cut = find_cut(document.data, start + size, end) if start + size < end else None
        yield _Chunk(Strings(np.array([start, cut or end], np.int64), document), continues)
        start, continues = cut or end, True


def _join(chunks: list[_Chunk], columns: list[Column]) -> Column:
    starts, total = [columns[0].first[:-1]], len(columns[0].ids)
    for chunk, column in zip(chunks[1:], columns[1:], strict=True):
        starts.append(column.first[int(chunk.continues) : -1] + total)
        total += len(column.ids)
    first = np.concatenate([*starts, np.array([total], np.int64)])
    return Column(np.concatenate([column.ids for column in columns]), first)
