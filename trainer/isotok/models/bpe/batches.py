"""Merging many pairs to a call, for when no rule stands in the way of any.

A pair is then passed over only if its spelling is taken, which is so rare that it is cheaper to
find out afterwards and start again.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from isotok.models.bpe import growth
from isotok.models.bpe.inventory import Inventory
from isotok.models.options import Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable

_PAIRS_TO_A_CALL = 1024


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
    size, vocabularies = len(inventory.listed), []
    stage = progress.stage("Merging", max(0, goals[-1] - size), "tokens")
    # Late merges are too small to share, which leaves a core free for the spelling.
    with stage as advance, ThreadPoolExecutor(1) as speller:
        for goal in goals:
            spelled = []
            while size < goal:
                pairs = queue.merge_best(inventory.order, min(_PAIRS_TO_A_CALL, goal - size))
                if not len(pairs):
                    break
                spelled.append(speller.submit(_spell, pairs, inventory))
                size += len(pairs)
                advance(len(pairs))
            for batch in spelled:
                batch.result()
            vocabularies.append(inventory.vocabulary())
    return vocabularies


def _spell(pairs: NDArray[np.uint32], inventory: Inventory) -> None:
    spellings, prefix_length = inventory.spellings, len(inventory.options.prefix)
    taken = len(inventory.taken)
    for left, right in pairs.tolist():
        pair = spellings[left], spellings[right]
        spellings.append(pair[0] + pair[1][prefix_length:])
        inventory.merges.append(pair)
    new = spellings[-len(pairs) :]
    inventory.taken.update(new)
    if len(inventory.taken) < taken + len(new):
        raise SpellingTaken
    inventory.listed += new
