"""The first tokens, and the two ways to cut words into tokens when a stage starts."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.byte_level import BYTES_BY_SPELLING, unspell
from isotok.common.strings import Strings
from isotok.common.word_table import WordTable
from isotok.models import alphabet
from isotok.models.bpe import rules
from isotok.models.bpe.builder import VocabularyBuilder
from isotok.models.options import Extension, Options
from isotok.models.tables import Table
from isotok.text.model_formats import Model, build_encoder, encode_words, entries_of
from isotok.text.unicode import CODE_POINTS

_PLACES = range(4)
_ANYWHERE = 0b1111
_CHUNK_BYTES = 1 << 20
_SYMBOLS_TO_A_THREAD = 1 << 23


class Start(Protocol):
    """How a stage first cuts its words into tokens.

    A start is sent to each table shard, so it must keep no reference to the builder.
    """

    tokens: int
    """How many tokens the builder had when the start was made."""
    pairs: int
    """The length of the builder's `pairs` at that time. Later merges are still to be applied."""

    def add(self, words: WordTable, shard: _core.TableShard, symbols: int, threads: int) -> None:
        """Add some words to a table shard, which will have up to `symbols` in all."""


class FromAlphabet:
    """Cuts words into single characters or bytes.

    It adds the alphabet to the vocabulary, and then the alphabet's prefixed and suffixed forms.
    """

    def __init__(self, builder: VocabularyBuilder, table: Table) -> None:
        options = builder.options
        units = _units(table, options)
        self._by_character = not options.byte_level
        # Row 0 is for the units that were left out.
        self._rows = np.zeros(256 if options.byte_level else CODE_POINTS, np.uint32)
        self._rows[list(units)] = np.arange(1, len(units) + 1)
        left_out = _core.VANISH if options.huggingface else _core.BREAK
        self._forms = np.full((len(units) + 1, len(_PLACES)), left_out, np.int32)

        marked = (_core.CONTINUES if options.prefix else 0) | (_core.ENDS if options.suffix else 0)
        tokens = {(unit, 0): _add_unit(builder, unit, 0) for unit in units}
        for row, (unit, seen_at) in enumerate(units.items(), 1):
            for place in _PLACES:
                form = unit, place & marked
                if form not in tokens and seen_at >> place & 1:
                    tokens[form] = _add_unit(builder, *form)
                self._forms[row, place] = tokens.get(form, left_out)
        self.tokens, self.pairs = len(builder.names), 0

    def add(self, words: WordTable, shard: _core.TableShard, symbols: int, threads: int) -> None:
        forms = self._forms.ravel()
        shard.add_words(words.words, words.counts, self._by_character, self._rows, forms)


def _units(table: Table, options: Options) -> dict[int, int]:
    """Bytes or code points in id order, with the places in a word that each is seen at."""
    if options.byte_level:
        return dict.fromkeys(BYTES_BY_SPELLING if options.huggingface else range(256), _ANYWHERE)
    seen = options.characters or alphabet.characters(table)
    places = {character: entry.places for character, entry in seen.items()}
    if not options.huggingface:
        places |= dict.fromkeys("".join(options.initial_alphabet), _ANYWHERE)
    return {ord(kept): places.get(kept, 0) for kept in alphabet.choose_among(seen, options)}


def _add_unit(builder: VocabularyBuilder, unit: int, place: int) -> int:
    text = bytes([unit]) if builder.options.byte_level else chr(unit).encode()
    name = builder.name_of(text, place)
    builder.enlist(name)
    return builder.register(text, place, name)


def register_base(builder: VocabularyBuilder, extension: Extension, table: Table) -> None:
    """Register the base's tokens, and the characters or bytes that it lacks and may gain."""
    options = builder.options
    for name in sorted(dict(entries_of(extension.model))):
        builder.register(*text_and_place(name, options), name)
    stage_rules, least = rules.of(options), options.least_count(table)
    for name, count in alphabet.unit_counts(table, options.byte_level, options.prefix).items():
        text, place = text_and_place(name, options)
        is_new = count >= least and not builder.tokens.is_taken(name)
        if is_new and all(rule(text) for rule in stage_rules):
            builder.register(text, place, name)
            builder.missing.add(name)


def text_and_place(name: str, options: Options) -> tuple[bytes, int]:
    body = name.removeprefix(options.prefix) or name
    text = (unspell(body) if options.byte_level else None) or body.encode()
    return text, 0 if body == name else _core.CONTINUES


class ByEncoding:
    """Cuts words by encoding them, with the base tokenizer if any and the merges so far."""

    def __init__(self, builder: VocabularyBuilder) -> None:
        options = builder.options
        self.tokens, self.pairs = len(builder.names), len(builder.pairs)
        indices, merges = {name: i for i, name in enumerate(builder.names)}, builder.merges()
        base: Model = options.extension.model if options.extension else {"type": "BPE"}
        model = {
            **base,
            "vocab": indices,
            "merges": merges,
            "unk_id": len(builder.names),  # No token has this index, so it joins no pair.
            "byte_fallback": False,
        }
        if base["type"] == "Unigram":
            scores = dict(base["vocab"])
            lowest = min(scores.values())
            model["vocab"] = [(name, scores.get(name, lowest)) for name in builder.names]
        self._model, self._byte_level = model, options.byte_level
        self._joined_bytes = None
        if options.byte_level and base["type"] == "BPE" and not base.get("ignore_merges"):
            self._joined_bytes = np.zeros(2**16, np.bool_)
            text = builder.tokens.text
            for left, right in merges:
                self._joined_bytes[text(indices[left])[-1] << 8 | text(indices[right])[0]] = True

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_encoder"}

    def add(self, words: WordTable, shard: _core.TableShard, symbols: int, threads: int) -> None:
        offsets = words.words.offsets
        cuts = offsets.searchsorted(np.arange(offsets[0], offsets[-1], _CHUNK_BYTES)).tolist()
        chunks = [words.slice(*rows) for rows in pairwise([*(cuts or [0]), len(words)])]
        encode = partial(self._encode, self._encoder)
        # Each thread fills a cache of about 40 MB, so a small table gets only a few.
        with ThreadPoolExecutor(min(threads, 2 + symbols // _SYMBOLS_TO_A_THREAD)) as pool:
            for chunk, (ids, first) in zip(chunks, pool.map(encode, chunks), strict=True):
                shard.add_ids(ids, first, chunk.counts)

    @cached_property
    def _encoder(self) -> _core.Encoder:
        return build_encoder(self._model, self._byte_level)

    def _encode(
        self, encoder: _core.Encoder, chunk: WordTable
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        bounds, text = chunk.words.offsets - chunk.words.offsets[0], chunk.words.content
        parts = Strings(self._cuts(bounds, text), text)
        ids, first = encode_words(encoder, parts)
        return ids, first[parts.offsets.searchsorted(bounds)]

    def _cuts(self, bounds: NDArray[np.int64], text: NDArray[np.uint8]) -> NDArray[np.int64]:
        """The bounds of the words, and of every gap between two bytes that no merge joins.

        Shorter parts give the same tokens, and are more often in the encoder's cache.
        """
        if self._joined_bytes is None:
            return bounds
        is_cut = np.ones(len(text) + 1, np.bool_)
        is_cut[1:-1] = ~self._joined_bytes[text[:-1].astype(np.uint16) << 8 | text[1:]]
        is_cut[bounds] = True
        return np.flatnonzero(is_cut)
