"""Sharded BPE: how each table shard is built from its words.

Every run merges through table shards, and an ordinary run has one. `word_table/table_shards.py`
spreads a larger table over workers, and `core/merge/` has the rounds of merges.
"""

from collections.abc import Callable, Iterable

from isotok import _core
from isotok.common.frozen import frozen_value
from isotok.common.word_table import WordTable
from isotok.models.bpe.starts import Start


@frozen_value
class ShardSetup:
    """All that a table shard is made of, beside its words."""

    start: Start
    pairs: list[int]
    capacity: int
    threaded: bool
    reuses_tokens: bool

    def load(self, chunks: Iterable[WordTable], symbols: int, threads: int) -> _core.TableShard:
        threads = threads if self.threaded else 1
        shard = _core.TableShard.make(
            symbols, self.start.tokens, self.capacity, threads, self.reuses_tokens
        )
        for chunk in chunks:
            self.start.add(chunk, shard, symbols, threads)
            del chunk  # The next chunk needs the memory.
        shard.replay(self.pairs)
        return shard

    def __call__(
        self, chunks: Iterable[WordTable], symbols: int, threads: int
    ) -> Callable[[bytes], bytes]:
        return self.load(chunks, symbols, threads).answer
