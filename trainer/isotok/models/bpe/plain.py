"""BPE and WordPiece: merge the most frequent pair, again and again."""

from isotok.models.bpe import growth
from isotok.models.bpe.huggingface import HuggingFaceInventory
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.queue import PairQueue, least_count
from isotok.models.bpe.start import Start
from isotok.models.options import Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]:
    inventory = HuggingFaceInventory(options) if options.huggingface else Inventory(options)
    start = Start(table, inventory)
    return merge_up_to(growth.targets(inventory), table, inventory, start, progress)


def merge_up_to(
    goals: list[int], table: WordTable, inventory: Inventory, start: Start, progress: Progress
) -> list[Vocabulary]:
    options, room = inventory.options, goals[-1] - len(inventory.listed)
    capacity = inventory.capacity(room, growth.symbols_in(table))
    merger = start.merger(table, capacity, options.threads)
    queue = PairQueue(merger, least_count(options, table.unit), room)
    return growth.grow(inventory, growth.merge_best(inventory, queue), goals, progress)


def memory_needed(options: Options, words: int, word_bytes: int) -> int:
    """The table, a slot and up to two positions for each symbol, and the tokens themselves."""
    symbols = word_bytes + words
    slot = 2 if options.sizes[-1] < 2**16 else 4
    return word_bytes + 16 * words + (slot + 8) * symbols + 1000 * min(options.sizes[-1], symbols)
