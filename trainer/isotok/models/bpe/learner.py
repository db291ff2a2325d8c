"""The stages of BPE that the options ask for.

Each method changes a different part of a stage, which is why they combine:

- `extend` (arXiv 2512.03989) is a start: the words as the base encodes them. A new token thus
  joins two that encoding really leaves side by side, and so is reachable.
- `superwords` (arXiv 2503.13423) is a stage over whole lines, after one over their words.
- `parity` is a chooser, which takes over after `parity.after` tokens.
"""

from collections.abc import Iterator, Mapping
from functools import partial

from isotok import _core
from isotok.models import alphabet
from isotok.models.bpe import rules, stages
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.bpe.huggingface import HuggingFaceBuilder, HuggingFaceChooser
from isotok.models.bpe.most_frequent import MostFrequent
from isotok.models.bpe.parity import WorstGroupFirst
from isotok.models.bpe.stages import Stage
from isotok.models.bpe.starts import ByEncoding, FromAlphabet, Start, register_base
from isotok.models.options import Groups, Options, Vocabulary
from isotok.progress import Progress
from isotok.text.scanners import named_scanner
from isotok.words import WordTable


def learn(
    table: WordTable, options: Options, progress: Progress, groups: Groups | None
) -> list[Vocabulary]:
    builder = HuggingFaceBuilder(options) if options.huggingface else VocabularyBuilder(options)
    start: Start
    if options.extension:
        register_base(builder, options.extension, table)
        start = ByEncoding(builder)
    else:
        start = FromAlphabet(builder, table)
    alphabet.room(options, options.sizes[0], len(builder.listed))
    return stages.run(_plan(builder, start, table, groups), builder, progress)


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """The table, a slot and up to two positions for each symbol, and each token with its pairs."""
    symbols = word_bytes + words
    slot = 2 if options.sizes[-1] < 2**16 else 4
    needed = word_bytes + 16 * words + (slot + 8) * symbols + 1500 * min(options.sizes[-1], symbols)
    # Each group has a table and a merger of its own, which keeps even the rarest pair.
    return 3 * needed if options.parity else needed


def _plan(
    builder: VocabularyBuilder, start: Start, table: WordTable, groups: Groups | None
) -> Iterator[Stage]:
    """Each stage is made only once those before it have run."""
    options, end = builder.options, builder.options.sizes[-1]
    parity_from = builder.size + options.parity.after if options.parity else end
    most_frequent = HuggingFaceChooser if options.huggingface else MostFrequent

    def over(
        words: WordTable, groups: Groups | None, start: Start, rules: list[rules.Rule], until: int
    ) -> Iterator[Stage]:
        if builder.size < min(parity_from, until):
            yield Stage(words, start, most_frequent, rules, min(parity_from, until))
        if groups and max(builder.size, parity_from) < until:
            yield Stage(words, start, partial(WorstGroupFirst, groups), rules, until)

    if superwords := options.superwords:
        if builder.size < superwords.after:
            yield from over(
                _words_in(table, superwords.split),
                groups and _words_by_group(groups, superwords.split),
                start,
                rules.of(options),
                superwords.after,
            )
        yield from over(table, groups, ByEncoding(builder), rules.of(options, superwords), end)
    else:
        yield from over(table, groups, start, rules.of(options), end)


def _words_in(lines: WordTable, split: str) -> WordTable:
    """The corpus is read only once, as lines. Its words are counted in the distinct lines."""
    counter = _core.Counter()
    counter.count(named_scanner(split), lines.words, lines.counts)
    return WordTable.merge([WordTable.drain(counter)[0].canonical()], lines.unit)


def _words_by_group(groups: Groups, split: str) -> Groups:
    def words(tables: Mapping[str, WordTable]) -> dict[str, WordTable]:
        return {name: _words_in(tables[name], split) for name in groups.tables}

    return Groups(words(groups.tables), groups.parallel and words(groups.parallel))
