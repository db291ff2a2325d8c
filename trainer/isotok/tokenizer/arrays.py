"""A batch as the arrays that a model takes: truncated, put in the template, and padded."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from isotok.common.strings import offsets_of
from isotok.errors import ConfigError, InputError
from isotok.text.post_processors import Layout
from isotok.tokenizer.bulk import Column
from isotok.tokenizer_file import TokenizerFile

Side = Literal["right", "left"]
Strategy = Literal["longest_first", "only_first", "only_second"]
Pad = bool | Literal["max_length"]
_Numbers = NDArray[np.int64]


class EncodedArrays(NamedTuple):
    """The arrays that `Tokenizer.encode_arrays` returns, each with a row for each text.

    Each is an `int64` matrix. With `pad=False`, each is an array of rows of different lengths.

    Attributes:
        ids: The token ids.
        attention_mask: 0 for padding, and 1 for every other token.
        type_ids: The type id that the template gives each token.

    >>> import isotok
    >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
    >>> batch = tokenizer.encode_arrays(["to be", "to"], pad_token="<|end_of_text|>")
    >>> batch.attention_mask.tolist()
    [[1, 1, 1], [1, 1, 0]]
    """

    ids: NDArray[Any]
    attention_mask: NDArray[Any]
    type_ids: NDArray[Any]


@dataclass(frozen=True)
class Truncation:
    """The checked options of `encode_arrays` for cutting rows."""

    budget: int | None
    """The most ids that a row's texts may have together: `max_length` less the template's."""
    strategy: Strategy
    side: Side

    @classmethod
    def of(
        cls,
        tokenizer: TokenizerFile,
        layout: Layout,
        max_length: int | None,
        strategy: Strategy,
        side: Side | None,
    ) -> Self:
        _require_one_of("truncation", strategy, get_args(Strategy))
        if strategy == "only_second" and all(part.text != 1 for part in layout):
            raise ConfigError("truncation is 'only_second', but there are no pairs. Leave it out.")
        side = _side(tokenizer, "truncation", side)
        if max_length is None:
            return cls(None, strategy, side)
        special = sum(len(part.ids) for part in layout)
        _require_count("max_length", max_length, special, ", as the template adds that many")
        return cls(int(max_length) - special, strategy, side)

    def kept(self, lengths: Sequence[_Numbers]) -> Sequence[_Numbers]:
        """How many ids each text keeps."""
        if self.budget is None:
            return lengths
        if len(lengths) == 1 or self.budget == 0:
            return [np.minimum(each, self.budget) for each in lengths]
        first, second = lengths
        if self.strategy == "longest_first":
            # If both are cut, the longer gets the odd id, or the second if they are equally long.
            share = (self.budget + (first > second)) // 2
            first = np.minimum(first, np.maximum(share, self.budget - second))
            return first, np.minimum(second, self.budget - first)
        cut, whole = lengths if self.strategy == "only_first" else lengths[::-1]
        if (is_stuck := (whole >= self.budget) & (cut + whole > self.budget)).any():
            raise InputError(
                f"Pair {is_stuck.argmax()} does not fit: with truncation={self.strategy!r}, the "
                "text that is kept whole leaves no room for the other. Raise max_length, or use "
                "'longest_first'."
            )
        cut = np.minimum(cut, self.budget - whole)
        return (cut, whole) if self.strategy == "only_first" else (whole, cut)


@dataclass(frozen=True)
class Padding:
    """The checked options of `encode_arrays` for padding rows."""

    id: int
    type_id: int
    side: Side
    least_width: int
    multiple: int

    @classmethod
    def of(
        cls,
        tokenizer: TokenizerFile,
        pad: Pad,
        max_length: int | None,
        token: str | None,
        side: Side | None,
        multiple: int | None,
    ) -> Self | None:
        _require_one_of("pad", pad, (True, False, "max_length"))
        if not pad:
            return None
        if pad == "max_length" and max_length is None:
            raise ConfigError("pad is 'max_length', but there is no max_length. Give one.")
        if multiple is not None:
            _require_count("pad_to_multiple_of", multiple, 1)
        return cls(
            _pad_id(tokenizer, token),
            (tokenizer.document["padding"] or {}).get("pad_type_id", 0),
            _side(tokenizer, "padding", side),
            (max_length or 0) if pad == "max_length" else 0,
            multiple or 1,
        )


def assemble(
    texts: Sequence[Column], layout: Layout, truncation: Truncation, padding: Padding | None
) -> EncodedArrays:
    """Build the arrays. `texts` has the ids of the texts, then those of any pairs."""
    kept = truncation.kept([np.diff(column.first) for column in texts])
    rows = len(kept[0])
    sizes = [np.full(rows, len(p.ids)) if p.text is None else kept[p.text] for p in layout]
    lengths = np.sum(sizes, axis=0)
    if padding:
        width = max(int(lengths.max(initial=0)), padding.least_width)
        width += -width % padding.multiple
        bounds = np.arange(rows + 1) * width
        starts = bounds[:-1] if padding.side == "right" else bounds[1:] - lengths
    else:
        bounds = offsets_of(lengths)
        starts = bounds[:-1]

    fills = (padding.id, 0, padding.type_id) if padding else (0, 0, 0)
    ids, mask, type_ids = flat = [np.full(bounds[-1], fill, np.int64) for fill in fills]
    for part, size in zip(layout, sizes, strict=True):
        within = np.arange(size.sum()) - np.repeat(offsets_of(size)[:-1], size)
        places = np.repeat(starts, size) + within
        if part.text is None:
            ids[places] = np.tile(part.ids, rows)
        else:
            source, first = texts[part.text]
            begins = first[:-1] if truncation.side == "right" else first[1:] - size
            ids[places] = source[np.repeat(begins, size) + within]
        mask[places], type_ids[places] = 1, part.type_id
        starts = starts + size
    return EncodedArrays(*(a.reshape(rows, width) if padding else _ragged(a, bounds) for a in flat))


def _ragged(flat: _Numbers, bounds: _Numbers) -> NDArray[np.object_]:
    rows = (flat[start:stop] for start, stop in pairwise(bounds.tolist()))
    return np.fromiter(rows, object, len(bounds) - 1)


def _pad_id(tokenizer: TokenizerFile, token: str | None) -> int:
    if token is None:
        token = tokenizer.roles.get("pad")
    if token is None and (padding := tokenizer.document["padding"]):
        return int(padding["pad_id"])
    if token in tokenizer.ids:
        return tokenizer.ids[token]
    fault = "has no pad token" if token is None else f"has no token {token!r} to pad with"
    example = f", such as {tokenizer.roles['eos']!r}" if "eos" in tokenizer.roles else ""
    raise ConfigError(
        f"This tokenizer {fault}. Give one of its tokens as pad_token{example}, or pass pad=False."
    )


def _side(tokenizer: TokenizerFile, kind: str, given: Side | None) -> Side:
    """The argument outranks tokenizer_config.json, and that outranks tokenizer.json."""
    in_file = str((tokenizer.document[kind] or {}).get("direction", "right")).lower()
    side: Any = given or tokenizer.config.get(f"{kind}_side") or in_file
    _require_one_of(f"{kind}_side", side, get_args(Side))
    return "left" if side == "left" else "right"


def _require_one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ConfigError(f"{name} is {value!r}. Give one of {', '.join(map(repr, choices))}.")


def _require_count(name: str, value: object, least: int, reason: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ConfigError(
            f"{name} is {value!r}. Give a whole number of {least} or more{reason if least else ''}."
        )
