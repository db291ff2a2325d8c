"""The run-time tokenizer."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, partial
from types import MappingProxyType
from typing import Any, NoReturn

import xxhash

from isotok._core import id_tuples
from isotok.common.machine import cores
from isotok.common.strings import Strings
from isotok.errors import ConfigError, InputError, IsotokError
from isotok.formats import importing
from isotok.formats.vocabulary_files import File, name_of
from isotok.output_folder import publish, with_manifest
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD
from isotok.text import Pipeline
from isotok.tokenizer import arrays, bulk, folders
from isotok.tokenizer.decoding import Decoder
from isotok.tokenizer.framing import Frame, Ids
from isotok.tokenizer.inputs import column_of, sides_of
from isotok.tokenizer.result import EncodingResult
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.names import TOKENIZER

_SHORT_TEXT = 1 << 16
"""The most characters that are encoded in one native call, which Ctrl-C cannot interrupt."""


class Tokenizer:
    """Text to ids and back. It never changes, and threads may share one.

    It comes from `isotok.train`, `load` or one of the `from_` methods.
    """

    _files: Mapping[str, bytes]

    def __init__(self, files: Mapping[str, bytes]) -> None:
        if not isinstance(files, Mapping) or TOKENIZER not in files:
            raise TypeError("Make a Tokenizer with Tokenizer.load(path) or isotok.train(...).")
        kept = {name: bytes(files[name]) for name in sorted(files) if name != RUN_RECORD}
        vars(self)["_files"] = kept

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Tokenizer:
        """From the files of an output folder, by name. Nothing is parsed until it is used."""
        return cls(files)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Tokenizer:
        """From a folder, a tokenizer.json or a name on the Hugging Face hub."""
        return cls(folders.read(path))._checked(path)

    @classmethod
    def from_tiktoken(
        cls, ranks: File, pattern: str, special_tokens: Mapping[str, int] | None = None
    ) -> Tokenizer:
        """`pattern` is as tiktoken reads it, or the name of a preset."""
        return cls(importing.tiktoken(ranks, pattern, special_tokens or {}))._checked(ranks)

    @classmethod
    def from_wordpiece(
        cls,
        vocab: File,
        *,
        lowercase: bool = True,
        special_tokens: Iterable[str] | None = None,
        unk_token: str = "[UNK]",
        prefix: str = "##",
    ) -> Tokenizer:
        """BERT's pipeline on a vocab.txt. By default, those of BERT's five tokens are special."""
        files = importing.wordpiece(vocab, lowercase, special_tokens, unk_token, prefix)
        return cls(files)._checked(vocab)

    @classmethod
    def from_bpe(
        cls,
        vocab: File,
        merges: File,
        *,
        pattern: str | None = "gpt2",
        special_tokens: Iterable[str] | None = None,
        unk_token: str | None = None,
        prefix: str = "",
        suffix: str = "",
    ) -> Tokenizer:
        """Byte-level BPE with a preset's split or a pattern; with None, BPE on characters.

        By default, bracketed tokens that no merge makes are special.
        """
        files = importing.bpe(vocab, merges, pattern, special_tokens, unk_token, prefix, suffix)
        return cls(files)._checked(vocab)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an output folder, which `load`, `tokenizers` and transformers all read."""
        files = self._files if MANIFEST in self._files else with_manifest(self._files, {}, None)
        publish(files, os.fspath(path))

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool = True,
    ) -> EncodingResult:
        """`add_special_tokens` applies the template, such as a leading bos token.

        Without `parse_special_tokens`, a special token that appears in the text is ordinary text.
        """
        parse = parse_special_tokens
        frame = self._frames(1 if pair is None else 2, add_special_tokens)
        ids = self._ids_of(text, "Text", parse, frame.before, frame.after)
        if pair is None:
            return frame.result((text,), (ids,), parse)
        return frame.result((text, pair), (ids, self._ids_of(pair, "Pair", parse)), parse)

    def encode_batch(
        self,
        text: Iterable[str],
        pairs: Iterable[str] | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool = True,
        threads: int | None = None,
    ) -> list[EncodingResult]:
        """`encode` for each of several texts, by default on all cores."""
        sides = sides_of("encode_batch", text, pairs)
        frame = self._frames(len(sides), add_special_tokens)
        columns = self._columns(sides, parse_special_tokens, threads)
        encoded = [
            id_tuples(*column, self._numbers, frame.before, frame.after) for column in columns
        ]
        rows = zip(zip(*sides, strict=True), zip(*encoded, strict=True), strict=True)
        return [frame.result(texts, ids, parse_special_tokens) for texts, ids in rows]

    def encode_arrays(
        self,
        texts: Iterable[str],
        pairs: Iterable[str] | None = None,
        max_length: int | None = None,
        pad: arrays.Pad = True,
        *,
        truncation: arrays.Strategy = "longest_first",
        truncation_side: arrays.Side | None = None,
        padding_side: arrays.Side | None = None,
        pad_token: str | None = None,
        pad_to_multiple_of: int | None = None,
        add_special_tokens: bool = True,
        parse_special_tokens: bool = True,
        threads: int | None = None,
    ) -> arrays.EncodedArrays:
        """NumPy arrays of `ids`, `attention_mask` and `type_ids`, with a row for each text.

        Rows are truncated to `max_length`, special tokens included, and padded to the longest, or
        with `pad="max_length"` to that.
        """
        sides = sides_of("encode_arrays", texts, pairs)
        layout = self._frames(len(sides), add_special_tokens).layout
        cut = arrays.Truncation.of(self.parsed, layout, max_length, truncation, truncation_side)
        padding = arrays.Padding.of(
            self.parsed, pad, max_length, pad_token, padding_side, pad_to_multiple_of
        )
        columns = self._columns(sides, parse_special_tokens, threads)
        return arrays.assemble(columns, layout, cut, padding)

    def encode_column(
        self,
        text: Strings,
        *,
        parse_special_tokens: bool = True,
        continues: bool = False,
        threads: int = 1,
    ) -> bulk.Column:
        """The ids of many documents in one array, and where each document's begin. No template.

        With `continues`, the first is the rest of one that was cut at `find_cut`.
        """
        try:
            return self._bulk(parse_special_tokens).encode(text, continues, threads)
        except IsotokError:
            raise
        except ValueError as error:  # From the native loops.
            raise InputError(f"This text cannot be encoded: {error}.") from None

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        """The first position in [start, stop) where a document may be cut with no id changed.

        Unlike `pipeline.find_cut`, it also finds them for BPE that has no pre-tokenizer.
        """
        return self._bulk(True).find_cut(buffer, start, stop)

    def count_tokens(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool = True,
    ) -> int:
        lengths = [self._count(text, "Text", parse_special_tokens)]
        if pair is not None:
            lengths.append(self._count(pair, "Pair", parse_special_tokens))
        return self._frames(len(lengths), add_special_tokens).count(lengths)

    def decode(self, ids: Iterable[int], *, keep_special_tokens: bool = False) -> str:
        """The text of the ids. Bytes that make no character become U+FFFD."""
        return self._decoder.decode(ids, keep_special_tokens)

    def decode_batch(
        self, ids: Iterable[Iterable[int]], *, keep_special_tokens: bool = False
    ) -> list[str]:
        """`decode` for each row of ids."""
        return [self.decode(row, keep_special_tokens=keep_special_tokens) for row in ids]

    def get_id(self, token: str) -> int | None:
        return self.parsed.ids.get(token)

    def get_token(self, id: int) -> str | None:
        return self.parsed.tokens.get(id)

    @property
    def vocab(self) -> Mapping[str, int]:
        """Every token's id, added tokens included. Read-only."""
        return MappingProxyType(self.parsed.ids)

    @property
    def roles(self) -> Mapping[str, str]:
        """The token that is `bos`, `eos`, `unk` and so on. Read-only."""
        return MappingProxyType(self.parsed.roles)

    @property
    def chat_template(self) -> str | None:
        return self.parsed.chat_template

    @property
    def files(self) -> Mapping[str, bytes]:
        """What `save` writes, by name. Read-only."""
        return MappingProxyType(self._files)

    @property
    def document(self) -> dict[str, Any]:
        """A copy of tokenizer.json."""
        return dict(json.loads(self._files[TOKENIZER]))

    @property
    def pipeline(self) -> Pipeline:
        return self.parsed.pipeline

    @cached_property
    def fingerprint(self) -> str:
        """The xxh3 of tokenizer.json, which holds all that decides ids and text."""
        return xxhash.xxh3_128_hexdigest(self._files[TOKENIZER])

    @cached_property
    def parsed(self) -> TokenizerFile:
        """For isotok's own use. Unlike `document` it is shared, and must not be changed."""
        return TokenizerFile.from_files(self._files)

    @cached_property
    def _bulk(self) -> Callable[[bool], bulk.BulkEncoder]:
        """By whether special tokens are parsed. Each is built on first use."""
        return cache(partial(bulk.BulkEncoder, self.parsed))

    @cached_property
    def _frames(self) -> Callable[[int, bool], Frame]:
        """By the number of texts, and whether special tokens are added."""
        return cache(partial(Frame, self.parsed))

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.parsed)

    @cached_property
    def _numbers(self) -> tuple[int, ...]:
        """One integer object for each id, which all results share."""
        return tuple(range(len(self)))

    def _ids_of(
        self, text: str, name: str, parse_special: bool, before: Ids = (), after: Ids = ()
    ) -> Ids:
        native = self._bulk(parse_special).native
        if native and type(text) is str and len(text) <= _SHORT_TEXT:
            try:
                return native.encode_one(text.encode(), self._numbers, before, after)
            except ValueError:
                pass  # The general path meets the same fault, and explains it.
        column = self.encode_column(column_of([text], name), parse_special_tokens=parse_special)
        return id_tuples(*column, self._numbers, before, after)[0]

    def _count(self, text: str, name: str, parse_special: bool) -> int:
        if isinstance(text, str) and len(text) <= _SHORT_TEXT:
            return len(self._ids_of(text, name, parse_special))
        column = self.encode_column(column_of([text], name), parse_special_tokens=parse_special)
        return len(column.ids)

    def _columns(
        self, sides: list[list[str]], parse_special: bool, threads: int | None
    ) -> list[bulk.Column]:
        if threads is not None and threads < 1:
            raise ConfigError(f"threads is {threads}. Give 1 or more, or None for all cores.")
        encode = partial(
            self.encode_column, parse_special_tokens=parse_special, threads=threads or cores()
        )
        return [encode(column) for column in map(column_of, sides, ("Text", "Pair"))]

    def _checked(self, origin: File) -> Tokenizer:
        """Build every part now, so that a fault in a file shows when the file is named."""
        vars(self)["parsed"] = TokenizerFile.from_files(self._files, name_of(origin))
        _ = self.parsed.tokens, self._bulk(True), self._decoder, self.parsed.template
        return self

    def __len__(self) -> int:
        return len(self.parsed.tokens)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tokenizer):
            return NotImplemented
        return self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return int(self.fingerprint[:15], 16)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.parsed.format}, {len(self):,} tokens, {self.fingerprint[:12]}>"

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle refers back to objects it has met, so only fresh names give the same bytes always.
        return _unpickle, ([(name.encode(), data) for name, data in self._files.items()],)

    def __deepcopy__(self, memo: object) -> Tokenizer:
        return self

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Tokenizer cannot be changed.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("A Tokenizer cannot be changed.")


def _unpickle(files: list[tuple[bytes, bytes]]) -> Tokenizer:
    return Tokenizer({name.decode(): data for name, data in files})
