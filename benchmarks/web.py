"""Generate `web`: text of any size, with as many distinct words as a crawl of the web has.

    python -m benchmarks.web OUT.txt MEGABYTES

Each line is a document. Most are made-up words whose ranks follow Zipf's law. By bytes, about a
tenth is Chinese characters with no spaces, and a twentieth is URLs and base64. 800 MB hold about
22 million distinct words, and a smaller file is the start of a larger. The text means nothing, so
it serves to measure time and memory, not the quality of tokens.
"""

import string
import sys
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import Strings

Fragments = NDArray[np.int64]
"""Text, as rows of `_Writer.fragments`."""

_STEM_BITS, _ENDING_BITS = 16, 11
_CHARACTERS = 6000
_WORDS_A_ROUND = 110_000  # A round gives about a megabyte, with some text of every kind.


class _Writer:
    """Draws text as numbers, and spells all of it with one call."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        onsets = [*"tnsrldcmphbgfvwk", "st", "th", "pr", "ch"]
        syllables = [onset + vowel for vowel, onset in product("eaiou", onsets)]
        base64 = string.ascii_letters + string.digits + "+/"
        kinds = {
            "stem": [f" {stem}" for stem in self._spellings(syllables, 2**_STEM_BITS, 3)],
            "ending": ["", *(f"n{end}" for end in self._spellings(syllables, 2**_ENDING_BITS, 2))],
            "stop": [",", ",", ",", ".", ".", ".", ".", ".\n"],
            "han": [chr(0x4E00 + n) for n in self._random.permutation(20_000)[:_CHARACTERS]],
            "han stop": [*"\uff0c" * 10, *"\u3002" * 4, "\u3002\n"],
            "path": self._spellings(syllables, 10_000, 2),
            "path stop": [*"//-.", "?id=", "\nhttps://www."],
            "base64": ["".join(pair) for pair in product(base64, base64)],
            "base64 stop": ["\ndata:image/png;base64,"],
            "newline": ["\n"],
        }
        self._sizes = {kind: len(texts) for kind, texts in kinds.items()}
        self._first = dict(zip(kinds, np.cumsum([0, *self._sizes.values()]), strict=False))
        self.fragments = Strings.of(text for texts in kinds.values() for text in texts)

    def round(self) -> bytes:
        ranks = self._zipf(2 ** (_STEM_BITS + _ENDING_BITS), _WORDS_A_ROUND)
        stems = self._first["stem"] + ranks % 2**_STEM_BITS
        words = np.column_stack([stems, self._first["ending"] + (ranks >> _STEM_BITS)])
        han = self._first["han"] + self._zipf(_CHARACTERS, 32_000)
        sections = [
            self._with_stops(words, "stop", 11),
            self._with_stops(han, "han stop", 14),
            self._with_stops(self._any("path", 5500), "path stop", 2),
            self._with_stops(self._any("base64", 10_000), "base64 stop", 700),
        ]
        rows = np.concatenate([np.append(rows, self._first["newline"]) for rows in sections])
        return self.fragments.take(rows).content.tobytes()

    def _spellings(self, syllables: list[str], wanted: int, longest: int) -> list[str]:
        """Distinct runs of syllables, the short ones first."""
        runs: list[str] = []
        for length in range(1, longest + 1):
            spelled = ["".join(run) for run in product(syllables, repeat=length)]
            runs += [spelled[n] for n in self._random.permutation(len(spelled))[:wanted]]
        return runs[:wanted]

    def _zipf(self, ranks: int, draws: int) -> Fragments:
        return np.exp2(self._random.random(draws) * np.log2(ranks)).astype(np.int64) - 1

    def _any(self, kind: str, draws: int) -> Fragments:
        return self._first[kind] + self._random.integers(self._sizes[kind], size=draws)

    def _with_stops(self, units: Fragments, kind: str, every: int) -> Fragments:
        """Put punctuation between some of the units, each of which is one row."""
        places = np.flatnonzero(self._random.random(len(units)) < 1 / every) * units[0].size
        return np.insert(units.ravel(), places, self._any(kind, len(places)))


def write(path: Path, size: int) -> Path:
    """Write at least `size` bytes, and about a megabyte more at most."""
    writer = _Writer()
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(writer.round())
    return path


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write(Path(sys.argv[1]), int(float(sys.argv[2]) * 1e6))
