"""Continued BPE (arXiv 2512.03989): more merges, on words as the base encodes them.

A new token thus joins two that encoding really leaves side by side, and so is reachable.
"""

from isotok import _core
from isotok.byte_level import spell, unspell
from isotok.models import alphabet
from isotok.models.bpe import growth, rules
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.queue import PairQueue, least_count
from isotok.models.bpe.segmenter import Segmenter
from isotok.models.options import Extension, Options, Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


def learn(
    table: WordTable, options: Options, method: Extension, progress: Progress
) -> list[Vocabulary]:
    inventory = _inventory_of(method, options)
    least = least_count(options, table.unit)
    missing = _register_missing(table, inventory, least)
    (goal,) = growth.targets(inventory)
    segmenter = Segmenter(inventory, bool(method.model.get("ignore_merges")))
    capacity = inventory.capacity(goal, growth.symbols_in(table))
    mergers = [segmenter.merger(table, capacity, options.threads)]
    queue = PairQueue(mergers[0], least, options.sizes[-1])
    best = queue.pop()

    # No pair outnumbers a character in it, so each character comes before any token that needs it.
    def step() -> bool:
        nonlocal best
        if missing and (best is None or missing[-1][0] >= best[2]):
            inventory.enlist(missing.pop()[1])
        elif best is not None:
            inventory.merge(best[0], best[1], mergers)
            best = queue.pop()
        return bool(missing or best)

    return growth.grow(inventory, step, [goal], progress)


def _inventory_of(method: Extension, options: Options) -> Inventory:
    inventory = Inventory(options)
    if method.scripts:
        inventory.rules.append(rules.within_scripts(method.scripts))
    for spelling in sorted(method.model["vocab"]):
        raw = unspell(spelling) if options.byte_level else None
        inventory.register(raw or spelling.encode(), 0, spelling)
    inventory.merges += map(tuple, method.model["merges"])
    return inventory


def _register_missing(table: WordTable, inventory: Inventory, least: int) -> list[tuple[int, str]]:
    """The characters or bytes that the base lacks and may gain, with their counts, best last."""
    options = inventory.options
    if options.byte_level:
        units, counts, _ = _core.count_units(table.words, table.counts, False)
        seen = [(n, bytes([unit])) for unit, n in zip(units.tolist(), counts.tolist(), strict=True)]
    else:
        seen = [(entry.count, c.encode()) for c, entry in alphabet.characters(table).items()]
    missing = []
    for count, text in sorted(seen, key=lambda entry: (-entry[0], entry[1])):
        spelling = spell(text) if options.byte_level else text.decode()
        if count >= least and inventory.allows(text, spelling):
            inventory.register(text, 0, spelling)
            missing.append((count, spelling))
    return missing[::-1]
