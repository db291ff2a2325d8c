"""Whether decoding gives a text back."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from isotok.byte_level import unspell
from isotok.corpus import Batch
from isotok.evaluate.report import Difference
from isotok.strings import Strings
from isotok.tokenizer import Tokenizer
from isotok.tokenizer.bulk import Column

_CONTEXT = 12
_FIRST_TOKENS = 32
"""A lossy tokenizer mostly shows it within so many tokens, which spares decoding the rest."""


class RoundTrip:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._bytes = _bytes_of_tokens(tokenizer)

    def losses(self, batch: Batch, column: Column) -> Iterator[tuple[int, Difference]]:
        """The rows that do not come back as they were, each with its first difference."""
        if self._bytes_match(batch.documents, column):
            return
        bounds = column.first.tolist()
        for row, document in enumerate(batch.documents):
            ids, text, lead = column.ids[bounds[row] : bounds[row + 1]], document.decode(), ""
            if batch.continues and row == 0:
                # Decoders treat the start of a text specially, and this is the middle of one.
                before = self._tokenizer.encode_column(Strings.of([text.lstrip()[:1]])).ids
                ids, lead = np.append(before, ids), self._decode(before)
            if difference := self._compare(ids, text, len(lead)):
                yield row, difference

    def _bytes_match(self, documents: Strings, column: Column) -> bool:
        if self._bytes is None:
            return False
        decoded = self._bytes.take(column.ids.astype(np.int64))
        same_cuts = np.array_equal(np.diff(decoded.offsets[column.first]), documents.lengths)
        return same_cuts and np.array_equal(decoded.content, documents.content)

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
    """Each id's bytes, if decoding only joins them. Empty for an added token that is normalized."""
    parsed = tokenizer.parsed
    if (parsed.document["decoder"] or {}).get("type") != "ByteLevel":
        return None
    uncertain = {token.content for token in parsed.added if token.normalized}
    tokens = (parsed.tokens.get(id, "") for id in range(parsed.size))
    return Strings.of(b"" if t in uncertain else unspell(t) or t.encode() for t in tokens)


def _first_difference(text: str, decoded: str) -> Difference:
    pairs = enumerate(zip(text, decoded, strict=False))
    place = next((place for place, (a, b) in pairs if a != b), min(len(text), len(decoded)))
    around = slice(max(place - _CONTEXT, 0), place + _CONTEXT)
    return Difference(text[around], decoded[around])
