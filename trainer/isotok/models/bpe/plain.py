"""BPE and WordPiece: merge the most frequent pair, again and again."""

from contextlib import suppress

from isotok.models.bpe import growth
from isotok.models.bpe.huggingface import HuggingFaceInventory, TokenReused
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.start import Start
from isotok.models.options import Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]:
    if not options.huggingface:
        return _learn(table, Inventory(options), progress)
    with suppress(TokenReused):  # It is rare, and allowing for it is several times slower.
        return _learn(table, HuggingFaceInventory(options, reuses_tokens=False), progress)
    return _learn(table, HuggingFaceInventory(options, reuses_tokens=True), progress)


def _learn(table: WordTable, inventory: Inventory, progress: Progress) -> list[Vocabulary]:
    start = Start(table, inventory)
    return growth.merge_up_to(growth.targets(inventory), table, inventory, start, progress)
