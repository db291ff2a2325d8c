"""Finds the documents that change when they are encoded and then decoded."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok._core import rows_that_differ
from isotok.common.strings import Strings
from isotok.corpus import Batch
from isotok.evaluate.report import Difference
from isotok.text import Pipeline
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


class Changed(NamedTuple):
    """A document that does not come back as it was."""

    row: int
    text: str
    decoded: str
    is_whole: bool
    """Whether all the ids were decoded. Otherwise `decoded` is a start that already differs."""

    def difference(self) -> Difference:
        pairs = enumerate(zip(self.text, self.decoded, strict=False))
        shorter = min(len(self.text), len(self.decoded))
        place = next((place for place, (a, b) in pairs if a != b), shorter)
        around = slice(max(place - _CONTEXT, 0), place + _CONTEXT)
        return Difference(self.text[around], self.decoded[around])


class RoundTrip:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._bytes = _bytes_of_tokens(tokenizer)
        self._at_start: dict[int, bytes] = {}
        normalizer = tokenizer.parsed.document["normalizer"]
        self._normalizer = Pipeline(normalizer, None) if flatten(normalizer) else None

    def losses(self, batch: Batch, column: Column) -> list[Changed]:
        """The documents that do not come back as they were."""
        found, lengths = [], np.diff(column.first).tolist()
        for row in self._doubtful(batch.documents, batch.continues, column):
            text = batch.documents[row].decode()
            if lengths[row] > 2 * _FIRST_TOKENS:
                start = self._decode_row(batch, column, row, _FIRST_TOKENS).rstrip("\ufffd")
                if not text.startswith(start[:-_CONTEXT]):
                    found.append(Changed(row, text, start, False))
                    continue
            if (decoded := self._decode_row(batch, column, row)) != text:
                found.append(Changed(row, text, decoded, True))
        return found

    def unexplained(self, batch: Batch, column: Column, losses: list[Changed]) -> list[int]:
        """The rows of the losses that the normalizer does not explain.

        It explains a loss if the decoded text is the normalized text, or normalizes to it.
        """
        if self._normalizer is None or not losses:
            return [loss.row for loss in losses]
        continues = batch.continues and losses[0].row == 0
        texts = self._normalized([loss.text for loss in losses], continues)
        decodings = self._normalized([loss.decoded for loss in losses], continues)
        rows = []
        for loss, text, normalized in zip(losses, texts, decodings, strict=True):
            forms = [loss.decoded.encode(), normalized] if loss.is_whole else []
            # The end of a start is left out, since the text after it may normalize with it.
            if not forms and text.startswith(
                (loss.decoded[:-_CONTEXT].encode(), normalized[: -2 * _CONTEXT])
            ):
                decoded = self._decode_row(batch, column, loss.row)
                forms = [decoded.encode(), *self._normalized([decoded], continues and not loss.row)]
            if text not in forms:
                rows.append(loss.row)
        return rows

    def _normalized(self, texts: list[str], continues: bool) -> list[bytes]:
        assert self._normalizer is not None
        pieces, _, first, _ = self._normalizer.segments(Strings.of(texts), continues)
        data, bounds = pieces.data.tobytes(), pieces.offsets[first].tolist()
        return [data[start:stop] for start, stop in pairwise(bounds)]

    def _decode_row(self, batch: Batch, column: Column, row: int, most: int | None = None) -> str:
        """Decode a document's ids, or only the first `most` of them."""
        ids = column.ids[column.first[row] : column.first[row + 1]][:most]
        if not batch.continues or row > 0:
            return self._decode(ids)
        # Decoders treat the start of a text specially, and this is the middle of one.
        lead = batch.documents[row].decode().lstrip()[:1]
        before = self._tokenizer.encode_column(Strings.of([lead])).ids
        return self._decode(np.append(before, ids))[len(self._decode(before)) :]

    def _doubtful(self, documents: Strings, continues: bool, column: Column) -> Iterable[int]:
        """The rows that need decoding. A row that equals its tokens' joined bytes does not."""
        if self._bytes is None or not len(column.ids):
            return range(len(documents))
        firsts = column.ids.take(column.first[:-1], mode="clip").tolist()
        starts = list(map(self._start, firsts))
        if continues:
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
