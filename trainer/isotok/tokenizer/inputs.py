"""Checks the texts that a caller gives, and turns them into columns."""

from collections.abc import Iterable

from isotok.common.strings import Strings
from isotok.errors import InputError


def sides_of(method: str, texts: Iterable[str], pairs: Iterable[str] | None) -> list[list[str]]:
    """A list of the texts, followed by a list of their pairs if there are any."""
    if isinstance(texts, str) or isinstance(pairs, str):
        raise TypeError(f"{method} takes several texts. For one, use encode.")
    sides = [list(texts)] if pairs is None else [list(texts), list(pairs)]
    if len(sides[0]) != len(sides[-1]):
        raise InputError(
            f"texts has {len(sides[0]):,} items and pairs has {len(sides[1]):,}. "
            "Give one pair for each text."
        )
    return sides


def column_of(texts: list[str], name: str) -> Strings:
    """The texts as UTF-8 in one buffer. `name` is what an error calls a text."""
    encoded: list[bytes] = []
    try:
        encoded.extend(map(str.encode, texts))
    except TypeError:
        found = type(texts[len(encoded)]).__name__
        raise TypeError(f"{name} {len(encoded)} is {found}, not str.") from None
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} {len(encoded)} has a lone surrogate at character {error.start}. "
            "Decode it from its bytes with the right encoding, or with errors='replace'."
        ) from None
    return Strings.of(encoded)
