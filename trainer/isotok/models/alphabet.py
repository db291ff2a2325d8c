"""The alphabet that a vocabulary starts from, and the budget that it leaves for learned tokens."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial

from isotok import _core
from isotok.common.byte_level import ALPHABET
from isotok.common.word_table import WordTable
from isotok.errors import ConfigError
from isotok.models.options import Options, Seen
from isotok.models.tables import Table, map_chunks

_INSIDE_A_WORD = 1 << _core.CONTINUES | 1 << (_core.CONTINUES | _core.ENDS)


def characters(table: Table) -> dict[str, Seen]:
    """Every character of the table, in canonical order."""
    return combine(map_chunks(partial(_units, False), table))


def _units(byte_level: bool, table: WordTable) -> dict[str, Seen]:
    """The characters of one table. With `byte_level`, its bytes, each keyed by `chr(byte)`."""
    columns = _core.count_units(table.words, table.counts, not byte_level)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {chr(code): Seen(count, places) for code, count, places in rows}


def combine(parts: Iterable[Mapping[str, Seen]]) -> dict[str, Seen]:
    """The characters of a table, in canonical order, from those of its parts."""
    total: dict[str, Seen] = {}
    for part in parts:
        for character, seen in part.items():
            if before := total.get(character):
                seen = Seen(before.uses + seen.uses, before.places | seen.places)
            total[character] = seen
    return dict(sorted(total.items(), key=lambda item: (-item[1].uses, item[0])))


def unit_counts(table: Table, byte_level: bool, prefix: str = "") -> dict[str, int]:
    """The count of each byte or character, most frequent first, by the name of its token.

    With a prefix, a unit that is seen inside a word has two names, as in `a` and `##a`. Both names
    get the unit's whole count, since WordPiece loses a whole word if either is missing.
    """
    counts = {}
    for unit, seen in combine(map_chunks(partial(_units, byte_level), table)).items():
        name = ALPHABET[ord(unit)] if byte_level else unit
        counts[name] = seen.uses
        if seen.places & _INSIDE_A_WORD:
            counts[prefix + name] = seen.uses
    return counts


def choose(table: WordTable, options: Options) -> list[str]:
    """The characters to keep, in byte order."""
    return choose_among(options.characters or characters(table), options)


def choose_among(seen: Mapping[str, Seen], options: Options) -> list[str]:
    """The characters to keep, by `initial_alphabet`, `limit_alphabet` and `character_coverage`."""
    kept = {character for entry in options.initial_alphabet for character in entry}
    total = sum(entry.uses for entry in seen.values())
    coverage = 1 if options.character_coverage is None else options.character_coverage
    uncovered = Fraction(coverage) * total - sum(seen[c].uses for c in kept if c in seen)
    for character, entry in seen.items():
        full = options.limit_alphabet is not None and len(kept) >= options.limit_alphabet
        if full or uncovered <= 0:
            break
        if character not in kept:
            kept.add(character)
            uncovered -= entry.uses
    return sorted(kept)


def budget(options: Options, size: int, fixed: int) -> int:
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
