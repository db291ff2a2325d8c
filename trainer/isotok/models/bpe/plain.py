"""BPE and WordPiece: merge the most frequent pair, again and again."""

from contextlib import suppress

from isotok.models.bpe import batches, growth, rules
from isotok.models.bpe.huggingface import HuggingFaceInventory, TokenReused
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.start import Start
from isotok.models.options import Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(table: WordTable, options: Options, progress: Progress) -> list[Vocabulary]:
    def learn_into(inventory: Inventory, is_batched: bool = False) -> list[Vocabulary]:
        start = Start(table, inventory)
        merge_up_to = batches.merge_up_to if is_batched else growth.merge_up_to
        return merge_up_to(growth.targets(inventory), table, inventory, start, progress)

    if options.huggingface:
        with suppress(TokenReused):  # It is rare, and allowing for it is several times slower.
            return learn_into(HuggingFaceInventory(options, reuses_tokens=False))
        return learn_into(HuggingFaceInventory(options, reuses_tokens=True))
    if not rules.of(options):
        with suppress(batches.SpellingTaken):
            return learn_into(Inventory(options), is_batched=True)
    return learn_into(Inventory(options))
