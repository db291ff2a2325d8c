"""Finds the documents that change when they are encoded and then decoded."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from isotok._core import rows_that_differ
from isotok.common.strings import Strings
from isotok.corpus import Batch
from isotok.evaluate.report import Difference
from isotok.text.specs import flatten
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column
from isotok.tokenizer_file.spellings import unspell_all

_CONTEXT = 12
_FIRST_TOKENS = 32
"""The tokens to decode first. Most losses show within them, which spares decoding the rest."""
_JOINING_DECODERS = re.compile(
    "ByteLevel|Metaspace(ByteFallback)?(Fuse)?|Replace(ByteFallback)?(Fuse(Strip)?)?"
)
"""The chains of decoders in which only the first token's text depends on its position."""
_BYTE = re.compile("<0x[0-9A-Fa-f]{2}>")


class RoundTrip:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._bytes = _bytes_of_tokens(tokenizer)
        self._at_start: dict[int, bytes] = {}

    def losses(self, batch: Batch, column: Column) -> Iterator[tuple[int, Difference]]:
        """The rows that do not come back as they were, each with its first difference."""
        for row in self._doubtful(batch, column):
            ids = column.ids[column.first[row] : column.first[row + 1]]
            text, lead = batch.documents[row].decode(), ""
            if batch.continues and row == 0:
                # Decoders treat the start of a text specially, and this is the middle of one.
                before = self._tokenizer.encode_column(Strings.of([text.lstrip()[:1]])).ids
                ids, lead = np.append(before, ids), self._decode(before)
            if difference := self._compare(ids, text, len(lead)):
                yield row, difference

    def _doubtful(self, batch: Batch, column: Column) -> Iterable[int]:
        """The rows that need decoding. A row that equals its tokens' joined bytes does not."""
        documents = batch.documents
        if self._bytes is None or not len(column.ids):
            return range(len(documents))
        firsts = column.ids.take(column.first[:-1], mode="clip").tolist()
        starts = list(map(self._start, firsts))
        if batch.continues:
            starts[0] = self._bytes[firsts[0]]
        return rows_that_differ(documents, Strings.of(starts), self._bytes, *column)

    def _start(self, id: int) -> bytes:
        """What a token gives at the start of a text, where a decoder may drop its space."""
        if id not in self._at_start:
            assert self._bytes is not None
            text = self._decode(np.array([id], np.uint32))
            # Part of a character has no space to drop, and cannot be decoded alone.
            is_partial = self._bytes[id].decode(errors="ignore").encode() != self._bytes[id]
            self._at_start[id] = self._bytes[id] if is_partial else text.encode()
        return self._at_start[id]

    def _compare(self, ids: NDArray[np.uint32], text: str, skip: int) -> Difference | None:
        if len(ids) > 2 * _FIRST_TOKENS:
            start = self._decode(ids[:_FIRST_TOKENS])[skip:].rstrip("\ufffd")
            if not text.startswith(start[:-_CONTEXT]):
                return _first_difference(text, start)
        decoded = self._decode(ids)[skip:]
        return None if decoded == text else _first_difference(text, decoded)

    def _decode(self, ids: NDArray[np.uint32]) -> str:
        return self._tokenizer.decode(ids, keep_special_tokens=True)


def _bytes_of_tokens(tokenizer: Tokenizer) -> Strings | None:
    """The bytes of each id in the middle of a text, or None if decoding does more than join them.

    An added token that is normalized gets a byte that no text has, so that it is always decoded.
    """
    parsed = tokenizer.parsed
    decoders = flatten(parsed.document["decoder"])
    chain = {spec["type"]: spec for spec in decoders}
    if not _JOINING_DECODERS.fullmatch("".join(spec["type"] for spec in decoders)):
        return None
    if (strip := chain.get("Strip")) and (strip["start"] > 1 or strip["stop"]):
        return None
    tokens = [parsed.tokens.get(id, "") for id in range(parsed.size)]
    if spec := chain.get("Metaspace"):
        tokens = [token.replace(spec["replacement"], " ") for token in tokens]
    if spec := chain.get("Replace"):
        if not (spec["pattern"].get("String") and spec["content"]):
            return None
        tokens = [token.replace(spec["pattern"]["String"], spec["content"]) for token in tokens]
    if "ByteLevel" in chain:
        raw = unspell_all(tokens)
    elif "ByteFallback" in chain:
        raw = [bytes.fromhex(t[3:5]) if _BYTE.fullmatch(t) else t.encode() for t in tokens]
    else:
        raw = [token.encode() for token in tokens]
    for token, id in parsed.added.items():
        if token.normalized:
            raw[id] = b"\xff"
    return Strings.of(raw)


def _first_difference(text: str, decoded: str) -> Difference:
    pairs = enumerate(zip(text, decoded, strict=False))
    place = next((place for place, (a, b) in pairs if a != b), min(len(text), len(decoded)))
    around = slice(max(place - _CONTEXT, 0), place + _CONTEXT)
    return Difference(text[around], decoded[around])
