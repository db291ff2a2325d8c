"""Unigram training: seed, then prune and re-estimate. Several sizes share their early rounds."""

from concurrent.futures import Executor

import numpy as np

from isotok.common.word_table import WordTable
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.unigram import extension
from isotok.models.unigram.estimate import Estimate
from isotok.models.unigram.flat_words import FlatWords
from isotok.models.unigram.lattice import Lattice
from isotok.models.unigram.required import RequiredPieces
from isotok.models.unigram.seeds import find_seeds
from isotok.models.unigram.symbols import SymbolTable
from isotok.models.unigram.threads import SYMBOLS_PER_TASK, open_pool
from isotok.progress import Progress

SEEDS = 1 << 18
DEFAULT_CHARACTERS = 16
DEFAULT_BYTES = 32
MAX_LENGTH = 512


def learn(
    table: WordTable, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    """Learn a vocabulary for each size, the same as if that size were learned alone."""
    if options.extension:
        return extension.learn(table, options, progress, options.extension.model)
    symbols = SymbolTable(table, options)
    required = RequiredPieces(options, symbols)
    budgets = [required.budget(size) for size in options.sizes]
    learned: dict[int, Vocabulary] = {}
    with open_pool(options.threads) as pool:
        trainer = _Trainer(table, options, symbols, pool, progress)
        for limit in sorted({_seed_limit(budget) for budget in budgets}):
            group = [budget for budget in budgets if _seed_limit(budget) == limit]
            # A substring that occurs once does not generalize, so it serves only to fill a size.
            learned |= trainer.run(group, limit, only_repeats=True)
            if unfilled := [budget for budget in group if budget not in learned]:
                learned |= trainer.run(unfilled, limit, only_repeats=False)
    return [required.added_to(learned[budget]) for budget in budgets]


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """About the most bytes that `learn` holds at once, beside the table."""
    if options.extension:
        return extension.memory_needed(options, words, word_bytes)
    symbols = word_bytes + words
    seeds = min(_seed_limit(options.sizes[-1]), 2 * symbols)
    busy = min(options.threads, symbols // SYMBOLS_PER_TASK + 1)
    # Three arrays of the text at most; each thread adds a buffer, its substrings and one word.
    shared = 12 * symbols + 24 * words + 128 * seeds
    typical_word = symbols // max(words, 1)
    buffers = 64 * min(symbols, SYMBOLS_PER_TASK) + 8 * seeds
    return shared + busy * buffers + 24 * min(busy, words) * typical_word


def _seed_limit(budget: int) -> int:
    return max(SEEDS, 1 << (8 * budget - 1).bit_length())


class _Trainer:
    def __init__(
        self,
        table: WordTable,
        options: Options,
        symbols: SymbolTable,
        pool: Executor,
        progress: Progress,
    ) -> None:
        self.table, self.options, self.symbols = table, options, symbols
        self.pool, self.progress = pool, progress

    def run(self, budgets: list[int], limit: int, only_repeats: bool) -> dict[int, Vocabulary]:
        """Learn a vocabulary for each budget, which is a number of pieces to learn.

        With `only_repeats`, the seeds are the substrings that occur more than once. A budget that
        those seeds cannot fill is left out of the result.
        """
        estimate = self._seed(limit, only_repeats)
        # A required piece that is no seed takes a place in the vocabulary, but not in the lattice.
        required = RequiredPieces(self.options, self.symbols)
        unseeded = len(required.names) - len(required.among(estimate.lattice))
        budgets = [budget - unseeded for budget in budgets]
        budgets = [
            budget for budget in budgets if budget <= estimate.lattice.learned or not only_repeats
        ]
        if not budgets:
            return {}
        learned = {}
        surplus = max(estimate.lattice.learned - min(budgets), 0)
        with self.progress.stage("Pruning pieces", surplus, "pieces") as advance:
            estimate = estimate.refined()
            for budget in sorted(budgets, reverse=True):
                while (size := estimate.next_size()) > budget:
                    dropped = estimate.lattice.learned - size
                    estimate = estimate.pruned(size, required.among(estimate.lattice)).refined()
                    advance(dropped)
                last = estimate.pruned(budget, required.among(estimate.lattice))
                learned[budget + unseeded] = self.symbols.vocabulary(last.refined().refined())
            advance(max(estimate.lattice.learned - min(budgets), 0))
        return learned

    def _seed(self, limit: int, only_repeats: bool) -> Estimate:
        options, symbol_count = self.options, len(self.symbols.symbols)
        text = self.pool.submit(
            FlatWords.of, self.table, self.symbols.codes, options.byte_level
        ).result()
        default_length = DEFAULT_BYTES if options.byte_level else DEFAULT_CHARACTERS
        # In a sample, a word that occurred once has the threshold's count.
        once = text.unit * max(options.threshold, self.table.unit) / self.table.unit
        with self.progress.stage("Finding pieces", len(text.symbols), "symbols") as advance:
            seeds, positions = find_seeds(
                text,
                symbol_count,
                limit=limit,
                max_length=min(options.max_token_length or default_length, MAX_LENGTH),
                min_count=min(int(once), 1 << 62) + 1 if only_repeats else 1,
                pool=self.pool,
                advance=advance,
            )
            lattice = self.pool.submit(Lattice.of, text, symbol_count, seeds, positions).result()
        del positions
        counts = np.append(np.ones(symbol_count, np.int64), seeds.counts)
        allowed = self.symbols.allowed(lattice)
        if not allowed.all():
            lattice, counts = lattice.keep(allowed, self.pool), counts[allowed]
        return Estimate(lattice, counts, float(text.unit), self.pool)
