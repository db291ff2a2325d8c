"""Documents to ids, a chunk at a time, so that threads share the work and Ctrl-C is prompt."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.strings import Strings
from isotok.text import Pipeline
from isotok.tokenizer_file import TokenizerFile

CHUNK_BYTES = 1 << 19


class Column(NamedTuple):
    """Document i has `ids[first[i]:first[i + 1]]`."""

    ids: NDArray[np.uint32]
    first: NDArray[np.int64]


class _Chunk(NamedTuple):
    documents: Strings
    continues: bool


class BulkEncoder:
    def __init__(self, tokenizer: TokenizerFile) -> None:
        self._pipeline = tokenizer.pipeline
        self._encoder = tokenizer.encoder
        # Plain text has the index -1, which picks the last of these.
        self._added_ids = np.array([*tokenizer.added.values(), -1], np.int32)

    def encode(
        self, documents: Strings, continues: bool, parse_special_tokens: bool, threads: int
    ) -> Column:
        def encode_chunk(chunk: _Chunk) -> Column:
            segments = self._pipeline.segments(*chunk, parse_special_tokens)
            fixed = self._added_ids[segments.added]
            ids, first = self._encoder.encode(segments.texts, fixed, segments.scanner)
            return Column(ids, first[segments.first])

        if documents.offsets[-1] - documents.offsets[0] <= CHUNK_BYTES:
            return encode_chunk(_Chunk(documents, continues))
        chunks = list(_chunks(documents, continues, self._pipeline))
        if threads == 1:
            return _join(chunks, list(map(encode_chunk, chunks)))
        with ThreadPoolExecutor(threads) as pool:
            return _join(chunks, list(pool.map(encode_chunk, chunks)))


def _chunks(documents: Strings, continues: bool, pipeline: Pipeline) -> Iterator[_Chunk]:
    start = 0
    while start < len(documents):
        limit = documents.offsets[start] + CHUNK_BYTES
        stop = int(np.searchsorted(documents.offsets, limit, "right")) - 1
        if stop > start:
            yield _Chunk(documents.slice(start, stop), continues)
        else:
            yield from _cut_document(documents.slice(start, start + 1).content, continues, pipeline)
        start, continues = max(stop, start + 1), False


def _cut_document(
    document: NDArray[np.uint8], continues: bool, pipeline: Pipeline
) -> Iterator[_Chunk]:
    start, size = 0, len(document)
    while start < size:
        target = start + CHUNK_BYTES
        cut = pipeline.find_cut(document.data, target, size) if target < size else None
        yield _Chunk(Strings(np.array([start, cut or size], np.int64), document), continues)
        start, continues = cut or size, True


def _join(chunks: list[_Chunk], columns: list[Column]) -> Column:
    starts, total = [columns[0].first[:-1]], len(columns[0].ids)
    for chunk, column in zip(chunks[1:], columns[1:], strict=True):
        starts.append(column.first[int(chunk.continues) : -1] + total)
        total += len(column.ids)
    first = np.concatenate([*starts, np.array([total], np.int64)])
    return Column(np.concatenate([column.ids for column in columns]), first)
