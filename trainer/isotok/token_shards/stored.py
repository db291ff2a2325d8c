"""Reads a finished set of token shards, of this release or an earlier one."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.errors import ConfigError, InputError
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, is_plain_name
from isotok.token_shards import manifest, record
from isotok.token_shards.formats import NAMES, TOKENIZER_COPY, StoredShard, Tokens, format_named
from isotok.token_shards.receipts import STAGING
from isotok.tokenizer import Tokenizer


def _inside(path: str) -> str:
    if not is_plain_name(path):
        raise ValueError("the path leads out of the set")
    return path


_Path = Annotated[str, AfterValidator(_inside)]


class ListedFile(BaseModel):
    path: _Path
    sha256: str


class ListedShard(BaseModel):
    prefix: _Path
    split: str
    weight: float
    documents: int
    tokens: int
    files: list[ListedFile]


class _ListedTokenizer(BaseModel):
    fingerprint: str
    vocab_size: int
    files: list[ListedFile] = []


class _Manifest(BaseModel):
    """The keys that reading needs. Every version has them."""

    format: Literal["isotok-token-shards"]
    version: int = Field(ge=1, le=manifest.VERSION)
    tokenizer: _ListedTokenizer
    shard_format: Literal[*NAMES]  # type: ignore[valid-type]
    dtype: Literal["uint16", "int32", "uint32"]
    ids_before: list[int]
    ids_after: list[int]
    shards: list[ListedShard] = Field(min_length=1)


def is_set(folder: str) -> bool:
    """Whether `isotok tokenize` has written to a folder, even if it did not finish."""
    if storage.is_remote(folder) and not storage.is_bucket(folder):
        return False
    formats = (
        record.read_json(storage.join(folder, n)).get("format") for n in (MANIFEST, RUN_RECORD)
    )
    is_begun = storage.stat(storage.join(folder, STAGING)) is not None
    return is_begun or any(format in (manifest.FORMAT, record.FORMAT) for format in formats)


@frozen_value
class ShardSet:
    folder: str
    manifest: _Manifest

    @classmethod
    def open(cls, folder: str) -> Self:
        if not is_set(folder):
            raise InputError(f"{folder} is not a set of token shards. Give `tokenize`'s output.")
        if not storage.stat(path := storage.join(folder, MANIFEST)):
            raise InputError(
                f"{folder} has no {MANIFEST}, so it is unfinished. Run `isotok tokenize` again."
            )
        try:
            listed = _Manifest.model_validate_json(storage.read_bytes(path))
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"])) or "its syntax"
            raise InputError(f"{path} is damaged, or from a newer isotok: see {key}.") from None
        if listed.dtype not in format_named(listed.shard_format).dtypes:
            raise InputError(f"{path} is damaged: {listed.shard_format} has no {listed.dtype} ids.")
        return cls(folder, listed)

    def tokenizer(self, path: str | None) -> Tokenizer:
        """Load the tokenizer at `path`, or else the set's copy. It must have made the set."""
        if path is None and not self.manifest.tokenizer.files:
            raise ConfigError(
                f"{self.folder} is a set of isotok 0.2.0, which holds no copy of its tokenizer. "
                "Name the tokenizer with --tokenizer."
            )
        tokenizer = Tokenizer.load(path := path or storage.join(self.folder, TOKENIZER_COPY))
        if tokenizer.fingerprint != (wanted := self.manifest.tokenizer.fingerprint):
            raise InputError(
                f"{path} did not make this set: its fingerprint is {tokenizer.fingerprint}, not "
                f"{wanted}. Name the set's tokenizer with --tokenizer."
            )
        return tokenizer

    def read(self, shard: ListedShard) -> Iterator[Tokens]:
        prefix, before = storage.join(self.folder, shard.prefix), self.manifest.ids_before
        stored = StoredShard(prefix, np.dtype(self.manifest.dtype), before[0] if before else None)
        return format_named(self.manifest.shard_format).read(stored)

    def documents(self, start: int = 0) -> Iterator[tuple[int, ListedShard, NDArray[Any]]]:
        """The number, shard and ids of each document from `start` on, in the manifest's order."""
        first = 0
        for shard in self.manifest.shards:
            number, held = first, list[NDArray[Any]]()
            for ids, ends in self.read(shard) if first + shard.documents > start else ():
                *whole, rest = np.split(ids, ends)
                for part in whole:
                    if number >= start:
                        yield number, shard, np.concatenate([*held, part])
                    number, held = number + 1, []
                held.append(rest)
            first += shard.documents
