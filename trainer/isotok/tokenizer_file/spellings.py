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
    found = _BYTES.take(np.frombuffer("".join(tokens).encode("utf-32-le"), "<u4"), mode="clip")
    offsets = offsets_of(np.fromiter(map(len, tokens), np.int64, len(tokens)))
    raws = list(Strings(offsets, found.astype(np.uint8)))
    for row in set(offsets.searchsorted(np.flatnonzero(found == _NO_BYTE), "right").tolist()):
        raws[row - 1] = tokens[row - 1].encode()
    return raws
