"""Batches of documents to ids, with the separators around each document."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.corpus.batches import BATCH_BYTES, Batch
from isotok.errors import InputError
from isotok.token_shards.formats import Append, Tokens
from isotok.token_shards.options import ShardLayout
from isotok.tokenizer import Tokenizer

NOT_DOCUMENTS = "The corpus holds counts, and only documents can be tokenized. Give the text."

_last_used: list[Tokenizer] = []


class EncodingPipeline:
    """A pipeline that lets readers cut a document wherever no id changes, even inside a word."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = _first_copy(tokenizer)
        self.cut_context = self._tokenizer.pipeline.cut_context
        self.fingerprint = self._tokenizer.pipeline.fingerprint

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        return self._tokenizer.find_cut(buffer, start, stop)

    def __reduce__(self) -> tuple[object, ...]:
        return EncodingPipeline, (self._tokenizer,)


class DocumentEncoder:
    """Encodes batches of documents, and passes their ids and separators to `append`.

    A document can span batches, so its end is written only when the next document starts.
    """

    def __init__(self, tokenizer: Tokenizer, layout: ShardLayout, append: Append) -> None:
        self._tokenizer = _first_copy(tokenizer)
        self._layout = layout
        self._append = append
        self._separator = np.array(layout.after + layout.before, np.uint32)
        self._has_begun = False

    def add(self, batch: Batch) -> None:
        require_documents(batch)
        parse = self._layout.parse_special_tokens
        for texts, continues in self._slices(batch):
            ids, first = self._tokenizer.encode_column(
                texts, parse_special_tokens=parse, continues=continues
            )
            if not self._has_begun:
                self._append(Tokens(self._array(self._layout.before), first[:0]))
            starts_no_new = continues or not self._has_begun
            self._append(self._separated(ids, first[int(starts_no_new) : -1]))
            self._has_begun = True

    def finish(self) -> None:
        after = self._layout.after
        self._append(Tokens(self._array(after), np.array([len(after)])))

    def _array(self, ids: tuple[int, ...]) -> NDArray[np.integer]:
        return np.array(ids, self._layout.dtype)

    def _separated(self, ids: NDArray[np.uint32], starts: NDArray[np.int64]) -> Tokens:
        width = len(self._separator)
        out = np.empty(len(ids) + width * len(starts), self._layout.dtype)
        _core.insert_separators(ids, starts, self._separator, out.view(f"u{out.itemsize}"))
        return Tokens(out, starts + width * np.arange(len(starts)) + len(self._layout.after))

    def _slices(self, batch: Batch) -> Iterator[tuple[Strings, bool]]:
        """A batch is large only if its last document is, which is then encoded in parts."""
        texts, continues = batch.documents, batch.continues
        while len(last := texts.slice(len(texts) - 1, len(texts)).content) > 2 * BATCH_BYTES:
            if not (cut := self._tokenizer.find_cut(last.data, BATCH_BYTES, len(last))):
                break
            start, stop = texts.offsets[-2:]
            yield Strings(np.append(texts.offsets[:-1], start + cut), texts.data), continues
            texts, continues = Strings(np.array([start + cut, stop]), texts.data), True
        yield texts, continues


def require_documents(batch: Batch) -> None:
    if batch.split or batch.repeats is not None:
        raise InputError(NOT_DOCUMENTS)


def guarding(tokenizer: Tokenizer, end_token: str) -> Tokenizer:
    """The tokenizer with the end token among its control tokens, so that no text becomes it."""
    parsed = tokenizer.parsed
    if end_token in parsed.control_tokens:
        return tokenizer
    config = parsed.config | {"end_of_document_token": end_token}
    return Tokenizer.from_files(replace(parsed, config=config).to_files())


def _first_copy(tokenizer: Tokenizer) -> Tokenizer:
    """The first tokenizer seen with these files. Ray sends each task a copy, but this is warm."""
    for seen in _last_used[:]:
        if seen.files == tokenizer.files:
            return seen
    _last_used[:] = [tokenizer]
    return tokenizer
