"""Tells whether a `corpus` given in Python holds documents or the names of files."""

import glob
import math
import os
import re
from collections.abc import Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from isotok.config.corpus_formats import format_by_extension
from isotok.config.sources import Source
from isotok.errors import ConfigError, shown

_LONGEST_PATH, _LONGEST_NAME = 4096, 255
_PATH = re.compile(r"[\w.~*-]*(?:/[\w.*=-]+)+/?|[\w.-]+/")
_URL = re.compile(r"(?:s3|gs)://.*|(?!https?:)[a-z][\w+.:-]+://\S*", re.I)
_NAME = re.compile(r"[\w.~*-]{3,}|https?://\S+", re.ASCII)
_FEW_NAMES = 10
_SAMPLE_SIZE = 100
_COINCIDENCE = 0.05  # In a list of words, up to this share may happen to name files.


def as_sources(corpus: Any) -> Any:
    """Wrap documents, tables and datasets as source maps, and leave paths as they are."""
    if isinstance(corpus, Iterator | set | frozenset) and not hasattr(corpus, "schema"):
        return [{"data": _Texts(corpus)}]
    if isinstance(corpus, str) and "://" not in corpus and _is_too_long_for_a_name(corpus):
        raise ConfigError("A string as corpus is a path. To train on one text, pass it in a list.")
    if isinstance(corpus, KeysView | ValuesView) or getattr(corpus, "ndim", None) == 1:
        next(iter(_Texts(corpus)), None)  # A column of names is refused by its first items.
    if not isinstance(corpus, list | tuple):
        return corpus if corpus is None or _is_source(corpus) else [{"data": corpus}]
    if all(isinstance(item, str | bytes) for item in corpus):
        return corpus if _are_paths(corpus) else [{"data": corpus}]
    if _are_records(corpus):
        return [{"data": corpus}]
    return [item if _is_source(item) else {"data": item} for item in corpus]


class _Texts:
    """An iterator or set of documents, which is refused if it turns out to hold names of files."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items = items

    def __iter__(self) -> Iterator[Any]:
        items, names = iter(self._items), list[Any]()
        for item in items:
            is_name = isinstance(item, str) and _may_be_path(item) and _names_files(item)
            if not is_name and not isinstance(item, os.PathLike):
                yield from (*names, item)
                yield from items
                return
            names.append(item)
            if len(names) == _SAMPLE_SIZE:
                break
        if names:
            raise ConfigError(
                f"The corpus yields names of files, such as {shown(str(names[0]))}. To read the "
                'files, pass a list of them. If the names are the documents, pass {"data": ...}.'
            )


def is_null(value: object) -> bool:
    """Whether a value is None, or the NaN or NA that NumPy and pandas put in its place."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def _is_source(item: object) -> bool:
    return isinstance(item, str | os.PathLike | Source) or type(item) is dict


def _are_records(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether the items are rows such as {"text": ...}, or documents with missing values."""
    first = items[0]
    if isinstance(first, Mapping):
        return "text" in first
    return any(is_null(item) or isinstance(item, int | float) for item in items)


def _are_paths(texts: list[Any] | tuple[Any, ...]) -> bool:
    if not all(map(_may_be_path, texts)):
        return False
    # A sample spares a system call for each document. Sorting makes it the same in any order.
    sample = sorted(texts)[:: max(1, len(texts) // _SAMPLE_SIZE)]
    if sample and all(map(_PATH.fullmatch, sample)):
        return True  # Even if none exists: mistyped paths must not be trained on as text.
    names = [text for text in sample if _names_files(text)]
    if len(names) <= _COINCIDENCE * len(sample):
        if texts and len(texts) <= _FEW_NAMES and _are_mistyped(texts):
            raise ConfigError(
                f"In corpus, {shown(sample[0])} names no file here. Check the name, and write a "
                'URL as {"path": ...}. If these are documents, pass them as iter([...]).'
            )
        return False
    if len(names) < len(sample):
        other = next(text for text in sample if text not in names)
        raise ConfigError(
            f"In corpus, {shown(names[0])} names a file and {shown(other)} does not. Check the "
            "name, or if these are documents, pass them as iter([...])."
        )
    return True


def _may_be_path(text: str | bytes) -> bool:
    return isinstance(text, str) and len(text) <= _LONGEST_PATH and "\n" not in text


def _is_too_long_for_a_name(text: str) -> bool:
    return len(text) > _LONGEST_PATH or max(map(len, text.split("/"))) > _LONGEST_NAME


def _are_mistyped(texts: list[str] | tuple[str, ...]) -> bool:
    """Whether the texts are one bare name, or each is a URL or nearly the name of a file here."""
    if not all(map(_NAME.fullmatch, texts)):
        return False
    import difflib  # Imported late, for a quick start.

    here = glob.glob("*")
    return len(texts) == 1 or all(
        "://" in text or difflib.get_close_matches(text, here, cutoff=0.8) for text in texts
    )


def _names_files(text: str) -> bool:
    if "\0" in text:
        return False
    if _URL.fullmatch(text) or (format_by_extension(text) and text.split() == [text]):
        return True
    if not any(map(str.isalnum, text)) or not text.isprintable():
        return False
    path = os.path.expanduser(text)
    return os.path.exists(path) or ("/" in text and next(glob.iglob(path), None) is not None)
