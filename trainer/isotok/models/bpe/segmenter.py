"""Words spelled in the tokens so far, as encoding would spell them."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.models.bpe.inventory import Inventory
from isotok.models.formats import build_encoder
from isotok.strings import Strings, offsets_of
from isotok.words import WordTable

_CHUNK_BYTES = 1 << 20


class Segmenter:
    def __init__(self, inventory: Inventory, whole_words: bool = False) -> None:
        """With `whole_words`, a word that is itself a token skips the merges."""
        self._inventory = inventory
        indices = {spelling: index for index, spelling in enumerate(inventory.spellings)}
        model = {
            "type": "BPE",
            "vocab": indices,
            "merges": inventory.merges,
            "unk_id": len(inventory.spellings),  # Not in the inventory, so it joins no pair.
            "ignore_merges": whole_words,
        }
        self._encoder = build_encoder(model, inventory.options.byte_level)
        self._seams = None
        if inventory.options.byte_level and not whole_words:
            self._seams = np.zeros(2**16, np.bool_)
            for left, right in inventory.merges:
                last, first = inventory.texts[indices[left]][-1], inventory.texts[indices[right]][0]
                self._seams[last << 8 | first] = True

    def merger(self, table: WordTable, capacity: int, threads: int) -> _core.Merger:
        offsets = table.words.offsets
        cuts = offsets.searchsorted(np.arange(offsets[0], offsets[-1], _CHUNK_BYTES)).tolist()
        chunks = [table.words.slice(*rows) for rows in pairwise([*cuts, len(table)])]
        with ThreadPoolExecutor(threads) as pool:
            ids, lengths = map(np.concatenate, zip(*pool.map(self._encode, chunks), strict=True))
        order, first = self._inventory.order, offsets_of(lengths)
        return _core.Merger.of_ids(order, ids, first, table.counts, capacity, threads)

    def _encode(self, words: Strings) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        bounds = words.offsets - words.offsets[0]
        parts = Strings(self._cuts(bounds, words.content), words.content)
        ids, first = self._encoder.encode(parts, np.full(len(parts), -1, np.int32), None)
        return ids, np.diff(first[parts.offsets.searchsorted(bounds)])

    def _cuts(self, bounds: NDArray[np.int64], text: NDArray[np.uint8]) -> NDArray[np.int64]:
        """No token spans two bytes that no merge joins. Cut there, a line's parts are cached."""
        if self._seams is None:
            return bounds
        is_cut = np.ones(len(text) + 1, np.bool_)
        is_cut[1:-1] = ~self._seams[text[:-1].astype(np.uint16) << 8 | text[1:]]
        is_cut[bounds] = True
        return np.flatnonzero(is_cut)
