"""Counts the documents that use each token, and finds the tokens that too few documents use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.corpus import Batch, Corpus, Shard, counts_file
from isotok.dataset import Dataset
from isotok.dataset.mixture import GroupId
from isotok.dataset.scanning import ShardReader
from isotok.engine import Yields
from isotok.errors import InputError
from isotok.evaluate.usage import Usage
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column
from isotok.tokenizer_file.token_graph import TokenGraph

_LARGEST_TASK = 2**28

Ids = NDArray[np.int64]


class DocumentCounts:
    """The number of documents that use each token, in one stretch of the corpus.

    A large document may continue in the next stretch.
    """

    def __init__(self, size: int) -> None:
        self.usage = Usage()
        self.by_token = np.zeros(size, np.int64)
        self._head: Ids | None = None
        """The tokens of the first document, if that began in an earlier stretch."""
        self._tail: Ids | None = None
        """The tokens of the last document that began in this stretch."""

    def read(self, tokenizer: Tokenizer, batch: Batch) -> None:
        rows, ids = distinct_tokens(self.usage.encode(tokenizer, batch, 1))
        times = 1 if batch.repeats is None else batch.repeats.view(np.int64)[rows]
        np.add.at(self.by_token, ids, times)
        last = len(batch.documents) - 1
        head = ids[rows == 0] if batch.continues else None
        self._follow(head, ids[rows == last] if last or not batch.continues else None)

    def add(self, later: DocumentCounts) -> None:
        self.usage.add(later.usage)
        self.by_token += later.by_token
        self._follow(later._head, later._tail)

    def _follow(self, head: Ids | None, tail: Ids | None) -> None:
        """Join the parts of a document that was cut, whose common tokens were counted twice."""
        if head is not None:
            so_far = self._head if self._tail is None else self._tail
            if so_far is not None:
                self.by_token[np.intersect1d(so_far, head, assume_unique=True)] -= 1
                head = np.union1d(so_far, head)
            if self._tail is None:
                self._head = head
            else:
                self._tail = head
        if tail is not None:
            self._tail = tail


def distinct_tokens(column: Column) -> tuple[Ids, Ids]:
    """Each distinct pair of a row and an id in it, by row and then by id."""
    rows = np.arange(len(column.first) - 1).repeat(np.diff(column.first))
    pairs = np.sort(rows << 32 | column.ids)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return pairs >> 32, pairs & 0xFFFFFFFF


def count_documents(
    tokenizer: Tokenizer, dataset: Dataset, stage: str, ignored: Collection[GroupId] = ()
) -> DocumentCounts:
    """Encode the dataset, less the `ignored` groups. Weights do not apply."""
    total = DocumentCounts(tokenizer.parsed.size)
    task = partial(_count_shards, tokenizer, ignored)
    replace(dataset, pipeline=tokenizer.pipeline).scan(task, stage, total.add, _LARGEST_TASK)
    return total


def _count_shards(
    tokenizer: Tokenizer, ignored: Collection[GroupId], reader: ShardReader, shards: Iterable[Shard]
) -> Yields[Any, DocumentCounts]:
    yield from ()
    counts = DocumentCounts(tokenizer.parsed.size)
    for shard in shards:
        for part in shard.file_by_file():
            for batch in reader.read(part):
                if (shard.source, batch.group) not in ignored:
                    counts.read(tokenizer, batch)
    return counts


def require_documents(corpus: Corpus, remedy: str) -> None:
    """Refuse counts files. Only the first file of a source is opened, as there may be millions."""
    for path in (file.path for listing in corpus.listings for file in listing.files[:1]):
        if path.endswith(".parquet") and counts_file.is_at(path):
            raise InputError(f"{path} holds words, not documents. {remedy}")


def rare_tokens(
    graph: TokenGraph,
    among: Iterable[int],
    parts: Mapping[int, tuple[int, ...]],
    by_token: NDArray[np.int64],
    least: int,
) -> set[int]:
    """The tokens in `among` to remove because fewer than `least` documents use them.

    A token stays if `parts` says that a remaining token is built from it. Longer tokens are judged
    first, and a removed token adds its documents to the tokens that replace it.
    """
    documents, kept = by_token.tolist(), set(graph.tokens)
    needed = Counter(part for some in parts.values() for part in some)
    short = (id for id in among if documents[id] < least)
    for id in sorted(short, key=lambda id: (-len(graph.body(id)), id)):
        if documents[id] < least and not needed[id]:
            kept.remove(id)
            needed.subtract(parts.get(id, ()))
            for heir in set(parts.get(id) or graph.replacements(id, kept)):
                documents[heir] += documents[id]
    return graph.tokens.keys() - kept
