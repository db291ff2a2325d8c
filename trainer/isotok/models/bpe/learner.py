"""The stages of BPE that the options ask for.

Each method changes a different part of a stage, which is why they combine:

- `extend` (arXiv 2512.03989) is a start: the words as the base encodes them. A new token thus
  joins two that encoding really leaves side by side, and so is reachable.
- `superwords` (arXiv 2503.13423) is a stage over spans such as lines, after one over their words.
- `parity` is a chooser, which takes over after `parity.after` tokens.

`required_tokens` are merged before any stage.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from isotok import _core
from isotok.common.word_table import WordTable
from isotok.models import alphabet
from isotok.models.bpe import rules, stages
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.huggingface import HuggingFaceBuilder, HuggingFaceChooser
from isotok.models.bpe.most_frequent import MostFrequent, merges_in_rounds
from isotok.models.bpe.parity import WorstGroupFirst
from isotok.models.bpe.required import add_required
from isotok.models.bpe.resuming import Checkpoint
from isotok.models.bpe.stages import Stage
from isotok.models.bpe.starts import ByEncoding, FromAlphabet, Start, register_base
from isotok.models.options import Groups, Options, Vocabulary
from isotok.models.tables import GROUPED_BYTES, Table, recount
from isotok.progress import Progress
from isotok.text import Pipeline

_BYTES_TO_A_TABLE = 1 << 19
# With the floor at its lowest, about 30 pairs pass it for each merge. A pair takes about 150 bytes
# in the merger's hash table and queue, and in the lists of two threads.
_PAIR_BYTES_TO_A_MERGE = 4400
_ROUNDING_TO_PAGES = 1 << 24  # Several arrays of each thread grow by 2 MB at a time.


def learn(
    table: Table,
    options: Options,
    progress: Progress,
    groups: Groups | None,
    checkpoint: Checkpoint | None = None,
) -> list[Vocabulary]:
    """Learn BPE or WordPiece: one vocabulary for each size."""
    builder = HuggingFaceBuilder(options) if options.huggingface else VocabularyBuilder(options)
    with progress.stage("Finding the alphabet"):
        if options.extension:
            register_base(builder, options.extension, table)
        from_alphabet = None if options.extension else FromAlphabet(builder, table)
    alphabet.budget(options, options.sizes[0], len(builder.listed))

    def start() -> Start:
        return from_alphabet or ByEncoding(builder)

    if options.required:
        add_required(builder, start)
    plan = _plan(builder, start, table, groups, progress)
    return stages.run(plan, builder, progress, checkpoint)


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """The estimated bytes of memory for BPE: its words with their index, and its tokens.

    The estimate holds for words whose pairs are about equally frequent, such as random letters.
    Natural text takes less, since the floor keeps its rare pairs out of the index.
    `python -m benchmarks.sampling DATA forecast` checks both kinds.
    """
    symbols, size, given = word_bytes + words, options.sizes[-1], len(options.given_tokens)
    slot = 2 if size - (0 if options.extension else given) < 2**16 else 4
    # The table's parts are freed as they become symbols, a batch at a time.
    table = word_bytes + 16 * words
    to_load = table + min(table, GROUPED_BYTES)
    # The index has 4 bytes for each position at which a pair starts. The first merges add 2 more
    # for neighbours and new lists. Later merges reuse those, but fill the tables of pairs.
    positions = max(word_bytes - words, 0)
    pairs = _PAIR_BYTES_TO_A_MERGE * merges_in_rounds(word_bytes, max(size - given, 0))
    first_merges = 2 * positions + min(2 * positions, _ROUNDING_TO_PAGES)
    needed = slot * symbols + max(to_load, 4 * positions + max(first_merges, pairs))
    if options.parity:  # Every pair is indexed, and the table is kept.
        needed = (slot + 6) * symbols + 20 * words
    elif options.superwords:
        # Encoded lines are short, but have far more distinct pairs than bytes do. Those pairs
        # weigh most until the table is large enough for the floor to rule them out.
        with_low_floor = min(symbols, 400 * max(size - options.superwords.after, 0))
        needed = max(3 * symbols + 20 * words, 64 * with_low_floor)
    tokens = min(size, given + symbols)
    per_token = 1550 if options.parity or options.huggingface else 750
    needed += per_token * tokens + (700 * given if options.extension else 0)
    needed += min(170 * tokens * max(options.threads - 2, 0), 3 * symbols)  # More threads' tables.
    # Each group has a table and a merger of its own.
    return 4 * needed if options.parity else needed


def _plan(
    builder: VocabularyBuilder,
    start: Callable[[], Start],
    table: Table,
    groups: Groups | None,
    progress: Progress,
) -> Iterator[Stage]:
    """The stages that the options ask for. Each is made only after the earlier ones have run."""
    options, end = builder.options, builder.options.sizes[-1]
    parity_from = builder.size + options.parity.after if options.parity else end
    most_frequent = HuggingFaceChooser if options.huggingface else MostFrequent

    def over(
        words: Table,
        groups: Groups | None,
        start: Callable[[], Start],
        rules: list[rules.Rule],
        until: int,
    ) -> Iterator[Stage]:
        if builder.size < min(parity_from, until):
            yield Stage(words, start(), most_frequent, rules, builder.size, min(parity_from, until))
        if groups and max(builder.size, parity_from) < until:
            chooser = partial(WorstGroupFirst, groups)
            yield Stage(words, start(), chooser, rules, builder.size, until)
            if groups.has_others and builder.size < until:  # Those that took turns have run dry.
                yield Stage(words, start(), most_frequent, rules, builder.size, until)

    if superwords := options.superwords:
        if builder.size < superwords.after:
            with progress.stage("Splitting lines"):
                split = Pipeline(None, superwords.split)
                words = _words_in(table, split)
                by_group = groups and _words_by_group(groups, split)
            yield from over(words, by_group, start, rules.of(options), superwords.after)
            del words, by_group
        by_encoding = partial(ByEncoding, builder)
        yield from over(table, groups, by_encoding, rules.of(options, superwords), end)
    else:
        yield from over(table, groups, start, rules.of(options), end)


def _words_in(lines: Table, split: Pipeline) -> Table:
    """The table of the words in a table of lines, so that the corpus is read only once."""
    return recount(partial(_count_words, split), lines)


def _count_words(split: Pipeline, counter: _core.Counter, lines: WordTable) -> None:
    # In the order of their hashes, words would pile up in a counter that has to grow.
    words, lines = split.counter(), WordTable.grouped([lines])
    words.add(lines.words, lines.counts)
    # Drained words are in the order of their hashes. Small tables keep them from piling up.
    for table in words.drain(1 + words.nbytes // _BYTES_TO_A_TABLE):
        counter.add(table.words, table.counts)


def _words_by_group(groups: Groups, split: Pipeline) -> Groups:
    def words(tables: Mapping[str, Table]) -> dict[str, Table]:
        return {name: _words_in(tables[name], split) for name in groups.tables}

    parallel = groups.parallel and words(groups.parallel)
    return replace(groups, tables=words(groups.tables), parallel=parallel)
