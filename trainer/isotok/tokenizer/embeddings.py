"""An embedding matrix for one tokenizer, from that of another.

Tokens are compared by the text that they stand for, not by their spelling: byte-level "Ġthe",
SentencePiece's "▁the" and WordPiece's "the" are all " the", and "##ing" is "ing".
"""

import re
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.errors import InputError
from isotok.text import Pipeline
from isotok.text.decoders.default import space_mark
from isotok.text.model_formats import build_encoder, encode_words
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph

_SIMILAR_ROLES = {"bos": "cls", "cls": "bos", "eos": "sep", "sep": "eos"}
_STRAY_BYTES = re.compile("([\udc80-\udcff]+)")


def transfer_embeddings(
    old_tokenizer: TokenizerLike,
    new_tokenizer: TokenizerLike,
    matrix: ArrayLike,
) -> NDArray[Any]:
    """Make an embedding matrix for a new tokenizer from the matrix of an old one.

    A token that both tokenizers have keeps its row. A special token takes the row of the old token
    with the same role. Any other token gets the mean of the rows of the old tokens that encode its
    text, or the mean of all rows if they cannot encode it.

    Args:
        old_tokenizer: The tokenizer that `matrix` belongs to: a `Tokenizer`, a path or a hub name.
        new_tokenizer: The tokenizer that needs a matrix, in any of the same forms.
        matrix: Floats, with a row for each old id. Rows after the last id are ignored. Added
            tokens at the end that have no role may lack a row. A bias, with one dimension, works
            too.

    Returns:
        A NumPy array of the same type, with a row for each new id.

    Raises:
        InputError: The matrix has too few rows, or does not hold floats.

    >>> import isotok, numpy as np
    >>> old = isotok.train(corpus="data/*.txt", preset="gpt2", vocab_size=300)
    >>> new = isotok.train(corpus="data/*.txt", preset="gpt2", vocab_size=400)
    >>> isotok.transfer_embeddings(old, new, np.ones((300, 64), np.float32)).shape
    (400, 64)
    """
    old, new = (_TokenTexts(as_tokenizer(one)) for one in (old_tokenizer, new_tokenizer))
    rows = np.asarray(matrix)
    with_role = map(old.file.ids.__getitem__, old.file.roles.values())
    optional = set(old.file.added.values()).difference(with_role)
    needed = max(old.file.tokens.keys() - optional, default=0) + 1
    if rows.ndim == 0 or len(rows) < needed:
        raise InputError(
            f"The matrix has shape {rows.shape}, and needs a row for each of the old tokenizer's "
            f"first {needed:,} ids. Check the order of the tokenizers, or transpose it."
        )
    if rows.dtype.kind in "biuOSU":
        raise InputError(
            f"The matrix holds {rows.dtype}, which has no means. Convert it to floats."
        )

    found = (_old_ids(old, new, id) for id in range(new.file.size))
    sources = [[id for id in ids if id < len(rows)] for ids in found]
    result: NDArray[Any] = rows[[ids[0] if ids else 0 for ids in sources]]
    for id, ids in enumerate(sources):
        if len(ids) > 1:
            result[id] = rows[ids].mean(axis=0, dtype=np.float64)
    if unmatched := [id for id, ids in enumerate(sources) if not ids]:
        result[unmatched] = rows[: old.file.size].mean(axis=0, dtype=np.float64)
    return result


def _old_ids(old: "_TokenTexts", new: "_TokenTexts", id: int) -> list[int]:
    """The old ids whose rows are averaged for a new id. It is empty if none fits."""
    if (token := new.file.tokens.get(id)) is None:
        return []
    same = id if old.file.tokens.get(id) == token else old.file.ids.get(token)
    is_given = id in new.file.given_ids
    if same is not None and (is_given or old.text(same) == new.text(id)):
        return [same]
    if is_given:
        roles = [role for role, holder in new.file.roles.items() if holder == token]
        for role in (*roles, *map(_SIMILAR_ROLES.get, roles)):
            if role in old.file.roles:
                return [old.file.ids[old.file.roles[role]]]
    return old.pieces(new.text(id))


class _TokenTexts:
    """From a tokenizer's tokens to the text that they stand for, and back."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.file, self._graph = tokenizer.parsed, TokenGraph.of(tokenizer.parsed)
        specs = self.file.document["normalizer"], self.file.document["pre_tokenizer"]
        self._words = Pipeline(*specs).native_words
        self._space = (space_mark(*specs) or " ").encode()
        self._adds_space = b"".join(self._words("a")).startswith(self._space)
        self._drops_spaces = self._space not in b"".join(self._words("a a"))
        self._splits_at: dict[str, bool] = {}

    def text(self, id: int) -> bytes:
        content = self._graph.content(id)
        if id in self.file.given_ids or id in self.file.fallback_bytes:
            return content
        if self._drops_spaces and self.file.prefix and not self._continues(id):
            return content if self._stands_alone(content) else b" " + content
        return content.replace(self._space, b" ")

    def pieces(self, text: bytes) -> list[int]:
        """The ids of a text that may begin inside a word, and even inside a character."""
        if text in self._by_text:
            return [self._by_text[text]]
        parts = _STRAY_BYTES.split(text.decode(errors="surrogateescape"))
        if len(parts) > 1 and self.file.pipeline.byte_level:
            return _encode(self.file.encoder, [text])
        ids = []
        for number, part in enumerate(parts):
            if number % 2:
                stray = (bytes([byte]) for byte in part.encode(errors="surrogateescape"))
                ids += [self._by_text[byte] for byte in stray if byte in self._by_text]
            elif part:
                ids += self._encode_text(part)
        return ids

    def _encode_text(self, text: str) -> list[int]:
        starts_word = text.startswith(" ")
        words = self._words(text[1:] if starts_word and self._adds_space else text)
        if words and not starts_word:
            if self._adds_space:
                words[0] = words[0].removeprefix(self._space)
            elif self.file.format == "WordPiece" and not self._stands_alone(words[0]):
                return _encode(self._inside_words, words[:1]) + _encode(
                    self.file.encoder, words[1:]
                )
        return _encode(self.file.encoder, words)

    def _continues(self, id: int) -> bool:
        token = self.file.tokens[id]
        return token != self.file.prefix and token.startswith(self.file.prefix)

    def _stands_alone(self, text: bytes) -> bool:
        """Whether a word starts at `text` even with no space, as at punctuation in BERT."""
        first = text.decode(errors="ignore")[:1]
        if first not in self._splits_at:
            self._splits_at[first] = len(self._words("a" + first)) > 1
        return self._splits_at[first]

    @cached_property
    def _by_text(self) -> dict[bytes, int]:
        """The id for each text. Where tokens share a text, the shorter wins: "A" over "<0x41>"."""
        ordinary = (id for id in self.file.tokens if id not in self.file.special_ids)
        in_order = sorted(ordinary, key=lambda id: (-len(self.file.tokens[id]), -id))
        return {self.text(id): id for id in in_order}

    @cached_property
    def _inside_words(self) -> _core.Encoder:
        """A WordPiece encoder for which even the first piece continues a word."""
        model, prefix, ids = self.file.model, self.file.prefix, self.file.ids
        inner = {token: id for token, id in model["vocab"].items() if self._continues(id)}
        vocab = {token.removeprefix(prefix): id for token, id in inner.items()} | inner
        unknown = {token: ids[token] for token in [self.file.unknown] if token in ids}
        return build_encoder(model | {"vocab": vocab | unknown}, self.file.pipeline.byte_level)


def _encode(encoder: _core.Encoder, words: list[bytes]) -> list[int]:
    column = Strings.of(filter(None, words))
    try:
        ids, _ = encode_words(encoder, column)
    except ValueError:  # A model without an unknown token refuses what it cannot spell.
        return []
    return list(ids.tolist())
