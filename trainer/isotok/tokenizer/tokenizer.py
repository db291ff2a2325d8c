"""`Tokenizer`, the public class that encodes and decodes text."""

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
from isotok.formats import tiktoken
from isotok.formats.text_files import File, name_of
from isotok.formats.vocab import check_bpe, check_wordpiece, read_bpe, read_wordpiece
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
    """A trained tokenizer, which turns text into token ids and back.

    Get one from `isotok.train`, `Tokenizer.load` or one of the `from_` methods. A tokenizer never
    changes, so threads may share it. `len(tokenizer)` is the number of tokens. Two tokenizers are
    equal if their `tokenizer.json` is the same.

    >>> import isotok
    >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
    >>> tokenizer.decode(tokenizer.encode("to be").ids)
    'to be'
    """

    _files: Mapping[str, bytes]

    def __init__(self, files: Mapping[str, bytes]) -> None:
        if not isinstance(files, Mapping) or TOKENIZER not in files:
            raise TypeError("Make a Tokenizer with Tokenizer.load(path) or isotok.train(...).")
        kept = {name: bytes(files[name]) for name in sorted(files) if name != RUN_RECORD}
        vars(self)["_files"] = kept

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Tokenizer:
        """Make a tokenizer from the `files` of another, with no disk involved.

        Args:
            files: The bytes of each file of an output folder, by name. They are not parsed or
                checked until the tokenizer is first used.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> isotok.Tokenizer.from_files(tokenizer.files) == tokenizer
        True
        """
        return cls(files)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Tokenizer:
        """Load a tokenizer that isotok or another program saved.

        Args:
            path: A folder, a `tokenizer.json`, a SentencePiece model or a name on the Hugging Face
                hub. A path may start with `s3://` or `gs://`.

        Raises:
            InputError: The tokenizer is missing or damaged.

        >>> import isotok
        >>> _ = isotok.train(corpus="data/*.txt", preset="gpt2", vocab_size=300, output="small")
        >>> len(isotok.Tokenizer.load("small"))
        300
        """
        return cls(folders.read(path))._checked(path)

    @classmethod
    def from_tiktoken(
        cls, ranks: File, pattern: str, special_tokens: Mapping[str, int] | None = None
    ) -> Tokenizer:
        r"""Read a tiktoken file as a byte-level BPE tokenizer.

        Args:
            ranks: A path or binary stream. Each line has a token in base64, then its rank.
            pattern: The name of a preset, or the pattern that splits text, in tiktoken's dialect.
            special_tokens: The id of each special token. The file itself lists none.

        >>> import io, isotok
        >>> ranks = io.BytesIO(b"YQ== 0\nYg== 1\nYWI= 2\n")  # a, b and ab
        >>> tokenizer = isotok.Tokenizer.from_tiktoken(ranks, "gpt2", {"<|end|>": 3})
        >>> tokenizer.encode("aba<|end|>").ids
        (2, 0, 3)
        """
        return cls._imported(tiktoken.read(ranks, pattern, special_tokens or {}), ranks)

    @classmethod
    def from_wordpiece(
        cls,
        vocab: File,
        *,
        lowercase: bool = True,
        special_tokens: Iterable[str] | None = None,
        unk_token: str = "[UNK]",
        prefix: str = "##",
        allow_unreachable: bool = False,
    ) -> Tokenizer:
        r"""Read a `vocab.txt` as a WordPiece tokenizer with BERT's normalizer, split and template.

        Args:
            vocab: A path or binary stream, with a token on each line.
            lowercase: Whether text is lowercased and stripped of accents, as for an uncased model.
            special_tokens: By default, `unk_token` and whichever of `[PAD]`, `[CLS]`, `[SEP]` and
                `[MASK]` the file has.
            unk_token: The token for a word that cannot be encoded. The file must have it.
            prefix: The mark of a token that continues a word.
            allow_unreachable: Whether to accept tokens that no text would give.

        Raises:
            InputError: The file is damaged, or does not fit `lowercase` and BERT's split.

        >>> import io, isotok
        >>> vocab = io.BytesIO(b"[UNK]\n[CLS]\n[SEP]\nplay\n##ing\n")
        >>> isotok.Tokenizer.from_wordpiece(vocab).encode("Playing").ids
        (1, 3, 4, 2)
        """
        parsed = read_wordpiece(vocab, lowercase, special_tokens, unk_token, prefix)
        tokenizer = cls._imported(parsed, vocab)
        if not allow_unreachable:
            check_wordpiece(tokenizer.parsed, vocab)
        return tokenizer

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
        allow_unreachable: bool = False,
    ) -> Tokenizer:
        """Read a `vocab.json` and its `merges.txt` as a BPE tokenizer.

        Args:
            vocab: A path or binary stream, with a JSON object from tokens to ids.
            merges: A path or binary stream, with the two tokens of a merge on each line.
            pattern: For byte-level BPE, the name of a preset or the pattern that splits text.
                With None, the model works on characters and text is split at whitespace.
            special_tokens: By default, the tokens like `<s>` or `[PAD]` that no merge makes.
            unk_token: The token for a character that the vocabulary lacks.
            prefix: The mark of a token that continues a word, such as `##`.
            suffix: The mark of a token that ends a word, such as `</w>`.
            allow_unreachable: Whether to accept tokens that no text would give.

        Raises:
            InputError: A file is damaged, or the tokens do not fit `pattern` or the merges.

        >>> import io, isotok
        >>> vocab, merges = io.BytesIO(b'{"a": 0, "b": 1, "ab": 2}'), io.BytesIO(b"a b")
        >>> isotok.Tokenizer.from_bpe(vocab, merges, pattern=None).encode("ab a").ids
        (2, 0)
        """
        parsed = read_bpe(vocab, merges, pattern, special_tokens, unk_token, prefix, suffix)
        tokenizer = cls._imported(parsed, vocab)
        if not allow_unreachable:
            check_bpe(tokenizer.parsed, vocab, merges)
        return tokenizer

    @classmethod
    def _imported(cls, parsed: TokenizerFile, origin: File) -> Tokenizer:
        return cls(with_manifest(parsed.to_files(), {}, None))._checked(origin)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tokenizer to a folder that `load`, `tokenizers` and transformers all read.

        Args:
            path: The folder, on disk or in a bucket. A tokenizer that isotok wrote there earlier
                is replaced. Other files are left alone.

        Raises:
            ConfigError: A file that isotok did not write is in the way.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.save("saved")
        >>> isotok.Tokenizer.load("saved") == tokenizer
        True
        """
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
        """Encode a text, and return its token ids with the place of each token in the text.

        By default, a special token that is spelled out in the text becomes that token. Whoever
        writes the text can then end a document or forge a turn of a chat. So pass
        `parse_special_tokens=False` for text that you do not trust.

        Args:
            text: The text. It is never truncated.
            pair: A second text, which is joined to the first by the template for pairs.
            add_special_tokens: Whether to apply the template, which may add a bos token, say.
            parse_special_tokens: If false, a special token in the text is ordinary text. So is an
                added token that has a role, or that the chat template spells.

        Raises:
            InputError: The text holds a lone surrogate, or the model cannot encode it.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.encode("to be").ids
        (998, 781, 599)
        >>> tokenizer.encode("to be<|end_of_text|>", add_special_tokens=False).ids
        (781, 599, 999)
        >>> 999 in tokenizer.encode("to be<|end_of_text|>", parse_special_tokens=False).ids
        False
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
        """Encode several texts in parallel, and return what `encode` would for each.

        Args:
            text: The texts.
            pairs: A second text for each text.
            add_special_tokens: As for `encode`.
            parse_special_tokens: As for `encode`. Turn it off for text that you do not trust.
            threads: The most threads to use. By default, one for each core.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> [result.ids for result in tokenizer.encode_batch(["to be", "to"])]
        [(998, 781, 599), (998, 781)]
        """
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
        """Encode several texts as the NumPy arrays that a model takes, with a row for each text.

        Args:
            texts: The texts.
            pairs: A second text for each text.
            max_length: The most ids in a row, counting the template's. Ids beyond it are dropped.
            pad: True pads each row to the longest, and "max_length" pads it to `max_length`.
                With False, each row keeps its own length.
            truncation: Which text of a pair is cut: "longest_first", "only_first" or "only_second".
            truncation_side: "right" or "left". By default the tokenizer's own, or else "right".
            padding_side: "right" or "left", with the same default.
            pad_token: The token to pad with. It is needed if the tokenizer has no pad token.
            pad_to_multiple_of: Rounds the width up to a multiple of this, even past `max_length`.
            add_special_tokens: As for `encode`.
            parse_special_tokens: As for `encode`. Turn it off for text that you do not trust.
            threads: The most threads to use. By default, one for each core.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> texts = ["to be or not", "to"]
        >>> tokenizer.encode_arrays(texts, max_length=3, pad_token="<|end_of_text|>").ids.tolist()
        [[998, 781, 599], [998, 781, 999]]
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
        """Encode many documents into one array, with no template. For isotok's own use.

        With `continues`, the first document is the rest of a document that was cut at `find_cut`.
        """
        try:
            return self._bulk(parse_special_tokens).encode(text, continues, threads)
        except IsotokError:
            raise
        except ValueError as error:  # From the native loops.
            raise InputError(f"This text cannot be encoded: {error}.") from None

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        """The first position in [start, stop) where a document can be cut with no id changed.

        For isotok's own use. Unlike `pipeline.find_cut`, it works for BPE with no pre-tokenizer.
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
        """Count the ids that `encode` gives for the same arguments.

        For a long text this needs less time and memory than `len(tokenizer.encode(text))`.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.count_tokens("to be")
        3
        """
        lengths = [self._count(text, "Text", parse_special_tokens)]
        if pair is not None:
            lengths.append(self._count(pair, "Pair", parse_special_tokens))
        return self._frames(len(lengths), add_special_tokens).count(lengths)

    def decode(self, ids: Iterable[int], *, keep_special_tokens: bool = False) -> str:
        """Turn token ids back into text.

        The text may differ from what was encoded: normalization is not undone, and bytes that form
        no whole character become U+FFFD.

        Args:
            ids: The ids, as any iterable of integers or a NumPy array.
            keep_special_tokens: Whether special tokens are written out, or dropped.

        Raises:
            InputError: An id belongs to no token.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.decode([998, 781, 599])
        'to be'
        >>> tokenizer.decode([998, 781, 599], keep_special_tokens=True)
        '<|begin_of_text|>to be'
        """
        return self._decoder.decode(ids, keep_special_tokens)

    def decode_batch(
        self, ids: Iterable[Iterable[int]], *, keep_special_tokens: bool = False
    ) -> list[str]:
        """Turn each row of ids back into text, as `decode` does.

        Args:
            ids: The rows, such as a list of lists or the `ids` from `encode_arrays`.
            keep_special_tokens: Whether special tokens, padding among them, are written out.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.decode_batch([[781, 599], [781, 999]])
        ['to be', 'to']
        """
        return [self.decode(row, keep_special_tokens=keep_special_tokens) for row in ids]

    def get_id(self, token: str) -> int | None:
        """The id of `token`, or None if the vocabulary lacks it.

        The token is spelled as in the vocabulary. In a byte-level one, a space is "Ġ".

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.get_id("Ġbe"), tokenizer.get_id(" be")
        (599, None)
        """
        return self.parsed.ids.get(token)

    def get_token(self, id: int) -> str | None:
        """The token with this `id`, spelled as in the vocabulary, or None if no token has it.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.get_token(599), tokenizer.get_token(5000)
        ('Ġbe', None)
        """
        return self.parsed.tokens.get(id)

    def get_bytes(self, id: int) -> bytes | None:
        """The bytes that the token with this `id` stands for, or None if no token has it.

        They are what the token adds in the middle of a decoded text, and may be part of a
        character. So "Ġbe", "▁be" and WordPiece's "be" all give b" be", and "##ing" gives b"ing".
        A special or added token gives its own text.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.get_bytes(599), tokenizer.get_bytes(999)
        (b' be', b'<|end_of_text|>')
        """
        return self._decoder.bytes_of(id) if id in self.parsed.tokens else None

    @property
    def vocab(self) -> Mapping[str, int]:
        """A read-only mapping from every token to its id, added tokens included.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.vocab["<|end_of_text|>"]
        999
        """
        return MappingProxyType(self.parsed.ids)

    @property
    def roles(self) -> Mapping[str, str]:
        """A read-only mapping from roles, such as `bos`, `eos` and `unk`, to their tokens.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.roles["eos"]
        '<|end_of_text|>'
        """
        return MappingProxyType(self.parsed.roles)

    @property
    def chat_template(self) -> str | None:
        """The Jinja source of the default chat template, or None if there is no template."""
        return self.parsed.chat_template

    @property
    def files(self) -> Mapping[str, bytes]:
        """A read-only mapping from the name of each file that `save` writes to its bytes."""
        return MappingProxyType(self._files)

    @property
    def document(self) -> dict[str, Any]:
        """The content of `tokenizer.json`, as a new dictionary that you may change."""
        return dict(json.loads(self._files[TOKENIZER]))

    @property
    def pipeline(self) -> Pipeline:
        """The normalizer and pre-tokenizer, which turn a text into the words that are encoded.

        >>> import isotok
        >>> tokenizer = isotok.train(corpus="data/*.txt", preset="llama3", vocab_size=1000)
        >>> tokenizer.pipeline.normalize("To be")
        'To be'
        """
        return self.parsed.pipeline

    @cached_property
    def fingerprint(self) -> str:
        """The xxh3 hash of `tokenizer.json`, in hex. That file alone decides ids and text."""
        return xxhash.xxh3_128_hexdigest(self._files[TOKENIZER])

    @cached_property
    def parsed(self) -> TokenizerFile:
        """The parsed files, for isotok's own use. They are shared, and must not be changed."""
        return TokenizerFile.from_files(self._files)

    @cached_property
    def _bulk(self) -> Callable[[bool], bulk.BulkEncoder]:
        """Gives the encoder that does or does not parse special tokens, built on first use."""
        return cache(partial(bulk.BulkEncoder, self.parsed))

    @cached_property
    def _frames(self) -> Callable[[int, bool], Frame]:
        """Gives the template for one text or two, with or without its special tokens."""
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
