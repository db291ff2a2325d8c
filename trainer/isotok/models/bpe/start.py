"""The first tokens, and words spelled out in them."""

import numpy as np

from isotok import _core
from isotok.byte_level import BYTES_BY_SPELLING, spell
from isotok.models import alphabet
from isotok.models.bpe.inventory import Inventory
from isotok.text.unicode import CODE_POINTS
from isotok.words import WordTable

_PLACES = range(4)
_ANYWHERE = 0b1111


class Start:
    """Puts the alphabet, then its prefixed and suffixed forms, into an inventory."""

    def __init__(self, table: WordTable, inventory: Inventory) -> None:
        self._inventory = inventory
        options = inventory.options
        units = self._units(table)
        # Row 0 is for the units that were left out.
        self._rows = np.zeros(256 if options.byte_level else CODE_POINTS, np.uint32)
        self._rows[list(units)] = np.arange(1, len(units) + 1)
        left_out = _core.VANISH if options.huggingface else _core.BREAK
        self._forms = np.full((len(units) + 1, len(_PLACES)), left_out, np.int32)

        marked = (_core.CONTINUES if options.prefix else 0) | (_core.ENDS if options.suffix else 0)
        tokens = {(unit, 0): self._add(unit, 0) for unit in units}
        for row, (unit, seen_at) in enumerate(units.items(), 1):
            for place in _PLACES:
                form = unit, place & marked
                if form not in tokens and seen_at >> place & 1:
                    tokens[form] = self._add(*form)
                self._forms[row, place] = tokens.get(form, left_out)

    def merger(self, table: WordTable, capacity: int, threads: int) -> _core.Merger:
        return _core.Merger.of_words(
            self._inventory.order,
            table.words,
            table.counts,
            by_character=not self._inventory.options.byte_level,
            rows=self._rows,
            forms=self._forms.ravel(),
            capacity=capacity,
            threads=threads,
            reuses_tokens=self._inventory.reuses_tokens,
        )

    def _units(self, table: WordTable) -> dict[int, int]:
        """Bytes or code points in id order, with the places in a word that each is seen at."""
        options = self._inventory.options
        if options.byte_level:
            return dict.fromkeys(
                BYTES_BY_SPELLING if options.huggingface else range(256), _ANYWHERE
            )
        seen = alphabet.characters(table)
        places = {character: entry.places for character, entry in seen.items()}
        if not options.huggingface:
            places |= dict.fromkeys("".join(options.initial_alphabet), _ANYWHERE)
        return {ord(kept): places.get(kept, 0) for kept in alphabet.choose_among(seen, options)}

    def _add(self, unit: int, place: int) -> int:
        options = self._inventory.options
        text = bytes([unit]) if options.byte_level else chr(unit).encode()
        spelling = (
            (options.prefix if place & _core.CONTINUES else "")
            + (spell(text) if options.byte_level else chr(unit))
            + (options.suffix if place & _core.ENDS else "")
        )
        self._inventory.enlist(spelling)
        return self._inventory.register(text, place, spelling)
