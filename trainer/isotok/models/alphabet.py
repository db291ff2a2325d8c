"""Which characters a vocabulary starts from, and how much room that leaves."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from isotok import _core
from isotok.byte_level import ALPHABET
from isotok.errors import ConfigError
from isotok.models.options import Options, Seen
from isotok.models.tables import Table, map_chunks
from isotok.strings import Strings
from isotok.words import WordTable


def characters(table: Table) -> dict[str, Seen]:
    """Every character of the table, in canonical order."""
    return _characters(table) if isinstance(table, WordTable) else combine(table.map(_characters))


def _characters(table: WordTable) -> dict[str, Seen]:
    columns = (column.tolist() for column in _core.count_units(table.words, table.counts, True))
    rows = sorted(zip(*columns, strict=True), key=lambda row: (-row[1], row[0]))
    return {chr(code): Seen(count, places) for code, count, places in rows}


def combine(parts: Iterable[Mapping[str, Seen]]) -> dict[str, Seen]:
    """The characters of a table, in canonical order, from those of its parts."""
    total: dict[str, Seen] = {}
    for part in parts:
        for character, seen in part.items():
            before = total.get(character, Seen(0, 0))
            total[character] = Seen(before.count + seen.count, before.places | seen.places)
    return dict(sorted(total.items(), key=lambda item: (-item[1].count, item[0])))


def unit_counts(table: Table, byte_level: bool, prefix: str = "") -> dict[str, int]:
    """The count of each byte or character, most frequent first, by the name of its token.

    With a prefix, a unit has one name at the start of a word and another inside it.
    """
    counts: Counter[int] = Counter()
    first: Counter[int] = Counter()
    for anywhere, at_start in map_chunks(partial(_units, byte_level, bool(prefix)), table):
        counts.update(anywhere)
        first.update(at_start)
    name = ALPHABET.__getitem__ if byte_level else chr
    named = {name(unit): first[unit] for unit in sorted(first)}
    named |= {prefix + name(unit): counts[unit] - first[unit] for unit in sorted(counts)}
    return dict(sorted(named.items(), key=lambda row: -row[1]))


def _units(byte_level: bool, firsts: bool, table: WordTable) -> tuple[dict[int, int], ...]:
    """The counts of all units, and if asked for, those of the units that start words."""

    def counted(words: Strings) -> dict[int, int]:
        units, counts, _ = _core.count_units(words, table.counts, not byte_level)
        return dict(zip(units.tolist(), counts.tolist(), strict=True))

    return counted(table.words), counted(_first_units(table.words, byte_level)) if firsts else {}


def _first_units(words: Strings, byte_level: bool) -> Strings:
    starts = words.offsets[:-1]
    # In UTF-8, a character has one more byte for each of these that its first byte reaches.
    steps = [] if byte_level else [0xC0, 0xE0, 0xF0]
    sizes = 1 + np.searchsorted(steps, words.data.take(starts, mode="clip"), "right")
    bounds = np.column_stack([starts, starts + np.minimum(sizes, words.lengths)]).ravel()
    return Strings(bounds, words.data).take(np.arange(0, len(bounds), 2))


def choose(table: WordTable, options: Options) -> list[str]:
    """The characters to keep, in byte order."""
    return choose_among(options.characters or characters(table), options)


def choose_among(seen: Mapping[str, Seen], options: Options) -> list[str]:
    kept = {character for entry in options.initial_alphabet for character in entry}
    total = sum(entry.count for entry in seen.values())
    coverage = 1 if options.character_coverage is None else options.character_coverage
    uncovered = Fraction(coverage) * total - sum(seen[c].count for c in kept if c in seen)
    for character, entry in seen.items():
        full = options.limit_alphabet is not None and len(kept) >= options.limit_alphabet
        if full or uncovered <= 0:
            break
        if character not in kept:
            kept.add(character)
            uncovered -= entry.count
    return sorted(kept)


def room(options: Options, size: int, fixed: int) -> int:
    """How many tokens may be learned, beside the given tokens and `fixed` others."""
    given = len(options.given_tokens)
    minimum = given + fixed
    if size < minimum:
        shrinkable = fixed and not options.byte_level
        raise ConfigError(
            f"vocab_size {size} is too small: the minimum is {minimum}, for {given} "
            f"special or added tokens and an alphabet of {fixed}. Raise vocab_size"
            + (", or set limit_alphabet or character_coverage." if shrinkable else ".")
        )
    return size - minimum
