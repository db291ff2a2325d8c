"""Each token's place in the text as it was given."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from isotok.text.post_processors import Layout
from isotok.tokenizer.result import Token
from isotok.tokenizer_file import TokenizerFile

# A token's id, the text that it matched, and the characters [start, stop) that it stands for.
_Found = tuple[int, str, int, int]

_SPACES = re.compile(r"(?:Ġ|[^\S\x1c-\x1f])*")


def locate(
    tokenizer: TokenizerFile, layout: Layout, parse_special: bool, *texts: str
) -> tuple[Token, ...]:
    """The tokens of a text or pair. Each token's offset counts in the text that it is from."""
    values = tokenizer.tokens
    tokens: list[Token] = []
    for part in layout:
        if part.text is None:
            tokens += (Token(id, values[id], 0, 0) for id in part.ids)
            continue
        found = _find(tokenizer, texts[part.text], parse_special)
        for spares_first_space in tokenizer.template.trims:
            found = _trim(found, spares_first_space)
        tokens += (Token(id, values[id], start, stop - start) for id, _, start, stop in found)
    return tuple(tokens)


def _find(tokenizer: TokenizerFile, text: str, parse_special: bool) -> Iterator[_Found]:
    pipeline, encoder = tokenizer.encoding(parse_special)
    segments, added, origins = pipeline.aligned(text, parse_special)
    flat, first = encoder.locate(segments.filter(added < 0))
    ids, begins, ends = flat.reshape(-1, 3).T
    bounds = segments.offsets - segments.offsets[0]
    word_starts = np.repeat(bounds[:-1][added < 0], np.diff(first))
    starts, stops = origins[word_starts + begins], origins[word_starts + ends - 1] + 1
    texts = map(tokenizer.tokens.__getitem__, ids.tolist())
    in_words = list(zip(ids.tolist(), texts, starts.tolist(), stops.tolist(), strict=True))

    words, added_ids = pairwise(first.tolist()), list(tokenizer.added.values())
    for row, index in enumerate(added.tolist()):
        if index < 0:
            yield from in_words[slice(*next(words))]
        else:
            start, last = origins[[bounds[row], bounds[row + 1] - 1]].tolist()
            yield added_ids[index], segments[row].decode(), start, last + 1


def _trim(found: Iterator[_Found], spares_first_space: bool) -> Iterator[_Found]:
    """Leave a token's spaces out of its span, as a post-processor's `trim_offsets` asks."""
    for place, (id, matched, start, stop) in enumerate(found):
        leading, trailing = _spaces_before(matched), _spaces_before(matched[::-1])
        if not (spares_first_space and leading == 1 and 0 in (place, start)):
            start = min(start + leading, stop)
        if stop >= trailing:
            stop = max(stop - trailing, start)
        yield id, matched, start, stop


def _spaces_before(text: str) -> int:
    return len(text) - len(_SPACES.sub("", text, count=1))
