"""Merging many pairs to a call, for when no rule stands in the way of any.

A pair is then passed over only if its spelling is taken, which is so rare that it is cheaper to
find out afterwards and start again.
"""

from collections.abc import Sequence

from isotok.models.bpe import growth
from isotok.models.bpe.inventory import Inventory
from isotok.models.options import Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable


class SpellingTaken(Exception):
    """A pair was merged that should have been passed over."""


def merge_up_to(
    goals: Sequence[int],
    table: WordTable,
    inventory: Inventory,
    start: growth.Speller,
    progress: Progress,
) -> list[Vocabulary]:
    """As `growth.merge_up_to`, but the inventory learns only the new tokens' spellings."""
    queue = growth.queue_for(goals[-1], table, inventory, start)
    spellings, prefix_length = inventory.spellings, len(inventory.options.prefix)

    def step(most: int) -> bool:
        known, taken = len(spellings), len(inventory.taken)
        for left, right in queue.merge_best(inventory.order, most):
            pair = spellings[left], spellings[right]
            spellings.append(pair[0] + pair[1][prefix_length:])
            inventory.merges.append(pair)
        new = spellings[known:]
        inventory.taken.update(new)
        if len(inventory.taken) < taken + len(new):
            raise SpellingTaken
        inventory.listed += new
        return bool(new)

    return growth.grow(inventory, step, goals, progress)
