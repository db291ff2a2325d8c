"""The loop that every kind of BPE shares: take steps until each size is reached."""

from collections.abc import Callable, Sequence
from typing import Protocol

from isotok import _core
from isotok.errors import InputError
from isotok.models import alphabet
from isotok.models.bpe.inventory import Inventory
from isotok.models.bpe.queue import PairQueue, least_count
from isotok.models.options import Vocabulary
from isotok.progress import Progress
from isotok.words import WordTable

Step = Callable[[], bool]
"""Adds at most one token to an inventory, and is false once there is nothing left to try."""

MOST_SYMBOLS = 2**32 - 2
_REPORT_EVERY = 256


class Speller(Protocol):
    def merger(self, table: WordTable, capacity: int, threads: int) -> _core.Merger:
        """A merger that holds the words, spelled in the tokens so far."""


def targets(inventory: Inventory) -> list[int]:
    """How many listed tokens each size has."""
    options, fixed = inventory.options, len(inventory.listed)
    return [fixed + alphabet.room(options, size, fixed) for size in options.sizes]


def symbols_in(table: WordTable) -> int:
    symbols = table.words.content.size + len(table)
    if symbols > MOST_SYMBOLS:
        raise InputError(
            f"The distinct words come to {symbols:,} bytes, and BPE takes at most "
            f"{MOST_SYMBOLS:,}. Set min_word_count to drop the rare ones."
        )
    return symbols


def queue_for(goal: int, table: WordTable, inventory: Inventory, start: Speller) -> PairQueue:
    options, room = inventory.options, goal - len(inventory.listed)
    merger = start.merger(table, inventory.capacity(room, symbols_in(table)), options.threads)
    # Pairs this frequent run out only when each word ranked above is a token, and so the goal met.
    # That says little where most tokens were there before.
    enough = int(table.counts[goal]) if goal < min(len(table), 2 * room) else 0
    least = least_count(options, table.unit)
    return PairQueue(merger, least, room, inventory.reuses_tokens, enough)


def merge_up_to(
    goals: Sequence[int], table: WordTable, inventory: Inventory, start: Speller, progress: Progress
) -> list[Vocabulary]:
    """Merge the most frequent pair, again and again."""
    queue = queue_for(goals[-1], table, inventory, start)
    mergers = [queue.merger]

    def step() -> bool:
        best = queue.pop()
        if best is not None:
            inventory.merge(best[0], best[1], mergers)
        return best is not None

    return grow(inventory, step, goals, progress)


def grow(
    inventory: Inventory, step: Step, goals: Sequence[int], progress: Progress
) -> list[Vocabulary]:
    """One vocabulary for each goal. A smaller one is the start of a larger."""
    listed, vocabularies = inventory.listed, []
    with progress.stage("Merging", max(0, goals[-1] - len(listed)), "tokens") as advance:
        going = True
        for goal in goals:
            while going and (before := len(listed)) < goal:
                stop = min(goal, before + _REPORT_EVERY)
                while going and len(listed) < stop:
                    going = step()
                advance(len(listed) - before)
            vocabularies.append(inventory.vocabulary())
    return vocabularies
