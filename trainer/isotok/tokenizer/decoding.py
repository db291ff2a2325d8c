"""Turns ids into tokens, and runs the tokenizer's decoder on them."""

import operator
from collections.abc import Iterable
from functools import cached_property

from isotok.common.byte_level import unspell
from isotok.errors import InputError
from isotok.text.decoders import build_decoder
from isotok.tokenizer_file import TokenizerFile

_NEIGHBOUR = "\U0010fffd"
"""A stand-in for the tokens around another. No decoder changes this private-use character."""


class Decoder:
    def __init__(self, tokenizer: TokenizerFile) -> None:
        self._tokenizer = tokenizer
        self._join = build_decoder(tokenizer.document["decoder"])

    def decode(self, ids: Iterable[int], keep_special_tokens: bool) -> str:
        numbers = ids.tolist() if hasattr(ids, "tolist") else ids
        dropped = () if keep_special_tokens else self._tokenizer.special_ids
        inputs = self._inputs
        try:
            tokens = [inputs[id] for id in map(operator.index, numbers) if id not in dropped]
        except KeyError as id:
            raise InputError(f"No token has id {id}. The highest is {max(inputs)}.") from None
        return self._join(tokens)

    def bytes_of(self, id: int) -> bytes:
        """What a token adds to the decoded text when it stands between two others."""
        file, token = self._tokenizer, self._tokenizer.tokens[id]
        if id in file.fallback_bytes:
            return bytes([file.fallback_bytes[id]])
        if id in file.given_ids:
            return token.encode()
        if file.pipeline.byte_level:  # The decoder would turn part of a character into U+FFFD.
            body = token.removeprefix(file.prefix) or token
            return unspell(body.removesuffix(file.suffix) or body) or token.encode()
        last = self._join([_NEIGHBOUR, _NEIGHBOUR]).removeprefix(_NEIGHBOUR)
        text = self._join([_NEIGHBOUR, token, _NEIGHBOUR])
        return text.removeprefix(_NEIGHBOUR).removesuffix(last).encode()

    @cached_property
    def _inputs(self) -> dict[int, str]:
        """What the decoder gets for each id. A `normalized` added token gives its normal form."""
        file, normalize = self._tokenizer, self._tokenizer.pipeline.normalize
        return file.tokens | {
            id: normalize(t.content) for t, id in file.added.items() if t.normalized
        }
