"""`byte_level.unspell` for a whole vocabulary at once."""

from collections.abc import Sequence

import numpy as np

from isotok.common.byte_level import ALPHABET
from isotok.common.strings import Strings, offsets_of

_CODE_POINTS = np.array(list(map(ord, ALPHABET)), "<u4")
_NO_BYTE = 256
_BYTES = np.full(_CODE_POINTS.max() + 2, _NO_BYTE, np.int16)  # The last is for all higher ones.
_BYTES[_CODE_POINTS] = range(256)


def unspell_all(tokens: Sequence[str]) -> list[bytes]:
    """A token that is not spelled in the byte alphabet stands for its own UTF-8."""
    raws = list(spelled_bytes(tokens))
    return raws if all(raws) else [r or t.encode() for r, t in zip(raws, tokens, strict=True)]


def spelled_bytes(tokens: Sequence[str]) -> Strings:
    """The bytes of each token. A token that is not spelled in the byte alphabet has none."""
    found = _BYTES.take(np.frombuffer("".join(tokens).encode("utf-32-le"), "<u4"), mode="clip")
    lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
    is_spelled = np.ones(len(tokens), np.bool_)
    is_spelled[lengths.cumsum().searchsorted(np.flatnonzero(found == _NO_BYTE), "right")] = False
    raw = found[is_spelled.repeat(lengths)].astype(np.uint8)
    return Strings(offsets_of(lengths * is_spelled), raw)
