"""SuperBPE (arXiv 2503.13423): learn inside words first, then across them."""

from isotok import _core
from isotok.models.bpe import growth, rules
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.segmenter import Segmenter
from isotok.models.bpe.start import Start
from isotok.models.options import Options, Superwords, Vocabulary
from isotok.progress import Progress
from isotok.text.scanners import named_scanner
from isotok.words import WordTable


def learn(
    lines: WordTable, options: Options, method: Superwords, progress: Progress
) -> list[Vocabulary]:
    inventory = Inventory(options)
    words = _words_in(lines, method.split)
    start = Start(words, inventory)
    goals = growth.targets(inventory)
    growth.merge_up_to(
        [method.after - len(options.given_tokens)], words, inventory, start, progress
    )
    del words

    inventory.rules.append(rules.at_most_words(method.max_words))
    return growth.merge_up_to(goals, lines, inventory, Segmenter(inventory), progress)


def _words_in(lines: WordTable, split: str) -> WordTable:
    """The corpus is read once: its words are those of its distinct lines."""
    counter = _core.Counter()
    counter.count(named_scanner(split), lines.words, lines.counts)
    return WordTable.merge([WordTable.drain(counter)[0].canonical()], lines.unit)
