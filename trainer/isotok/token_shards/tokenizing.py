"""A tokenizer and a corpus in, a set of token shards out."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from isotok import storage
from isotok.common import machine
from isotok.config import ConfigLike
from isotok.config.run import Run
from isotok.corpus import Corpus
from isotok.dataset import DataConfig
from isotok.dataset.checks import check_selection
from isotok.dataset.selection import fit_zstd_windows
from isotok.dataset.vocabulary_memory import reserve_vocabulary
from isotok.engine import open_executor
from isotok.engine.opening import uses_ray
from isotok.errors import ConfigError, InputError
from isotok.output_folder.locking import exclusive
from isotok.progress import Progress
from isotok.progress.lines import python_progress
from isotok.storage.files import refuse_credentials
from isotok.token_shards import folder, manifest
from isotok.token_shards.encoding import NOT_DOCUMENTS, guarding
from isotok.token_shards.growth import Member, compare
from isotok.token_shards.options import (
    ShardLayout,
    ShardOptions,
    input_size,
    layout_for,
    tokenizer_name,
)
from isotok.token_shards.record import Record, load_record
from isotok.token_shards.staging import Staging
from isotok.token_shards.summary import summarize
from isotok.token_shards.writing import ShardWriter
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer

# A task's cache of words and its buffers for the disk; and the least that it needs for text.
_ENCODER_MEMORY, _TEXT_MEMORY = 100_000_000, 64_000_000


class Tokenizing(NamedTuple):
    """The arguments of one tokenizing run, which a job can carry to a cluster."""

    tokenizer: Tokenizer
    data: DataConfig
    output: str
    options: ShardOptions
    overwrite: bool

    def layout(self) -> ShardLayout:
        """How documents will be stored. What cannot work is refused here, before text is read."""
        if all(source.weight == 0 for source in self.data.sources):
            raise ConfigError("Every part of the corpus has `weight: 0`. Give one a weight.")
        if any(source.format == "counts" for source in self.data.sources):
            raise InputError(NOT_DOCUMENTS)
        return layout_for(self.tokenizer, self.options)


def tokenize(
    tokenizer: TokenizerLike,
    data: Any = None,
    output: str | os.PathLike[str] | None = None,
    *,
    format: str,
    config: ConfigLike | None = None,
    run: Mapping[str, Any] | None = None,
    shuffle: int | None = None,
    end_token: str | None = None,
    dtype: str | None = None,
    input_per_shard: int | str | None = None,
    add_special_tokens: bool = True,
    parse_special_tokens: bool = False,
    tokenizer_name: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Encode a corpus into shards for pretraining, and return their manifest.

    The files are the same on every run. A run that was interrupted resumes when it is repeated,
    unless its data is in memory. If `output` holds a set already, only new sources are encoded.

    Args:
        tokenizer: A `Tokenizer`, or a path or hub name that `Tokenizer.load` takes.
        data: The text, in any form that `corpus` takes in `isotok.train`.
        output: The folder or bucket to write. It is required.
        format: `megatron`, `datatrove`, `llmc` or `parquet`.
        config: A training config, whose corpus, selection and weights are used.
        run: The keys of a config's `run`, such as `{"workers": 4}`.
        shuffle: A seed with which to shuffle each source's documents. By default, they stay in
            order.
        end_token: The token that separates documents. By default, the `eos` token.
        dtype: The integer type of the token ids. By default, the smallest that holds them.
        input_per_shard: The bytes of input, as stored, for each shard, such as `"256MB"`. By
            default, about 1/64 of each source, from 16 MiB to 1 GiB.
        add_special_tokens: Add the tokens of the tokenizer's template, such as a leading `bos`.
        parse_special_tokens: Encode a control token's spelling in the text as that token.
        tokenizer_name: The tokenizer's name in the manifest and in datatrove's metadata. By
            default, the path of the set's copy for `datatrove`, and otherwise its fingerprint.
        overwrite: Encode again what differs from the set in `output`, and delete the old shards.

    Raises:
        ConfigError: An option is invalid, or `output` is in use, holds other files or holds a
            set that differs.
        InputError: The tokenizer or the text cannot be read.

    >>> tokenizer = isotok.train(corpus="data", vocab_size=500, preset="gpt2")
    >>> manifest = isotok.tokenize(tokenizer, "data", "shards", format="megatron")
    >>> manifest["dtype"], manifest["end_token"]
    ('uint16', '<|endoftext|>')
    >>> manifest["shards"][0]["prefix"]
    'train/00-.../shard-000000'
    """
    loaded = as_tokenizer(tokenizer)
    text = DataConfig.load(config, data, run)
    chosen = ShardOptions(
        format,
        shuffle,
        end_token,
        dtype,
        input_per_shard,
        add_special_tokens,
        parse_special_tokens,
        tokenizer_name,
    )
    return run_tokenizing(
        Tokenizing(loaded, text, output_path(output), chosen, overwrite), python_progress()
    )


def output_path(output: str | os.PathLike[str] | None) -> str:
    """The output as an absolute path or a URL, so that every node finds the same place."""
    if not output:
        raise ConfigError("Say where to write the shards: give `output`.")
    path = os.fspath(output)
    if not storage.is_remote(path):
        return os.path.abspath(os.path.expanduser(path))
    refuse_credentials(path)
    storage.require_writable(path)
    return path.rstrip("/")


def run_tokenizing(work: Tokenizing, progress: Progress) -> dict[str, Any]:
    """Encode the sources that the set lacks, and then bring its other files up to date."""
    tokenizer, config, output, options, overwrite = work
    layout, name = work.layout(), tokenizer_name(tokenizer, options, output)
    config = reserve_vocabulary(_for_a_model(config, progress), "tokenize", len(tokenizer))
    corpus = config.writing(output).plan(progress)
    settings = _settings(work, layout)
    if (found := storage.stat(output)) and not found.is_folder:
        raise ConfigError(f"{output} is a file. Give a folder for the shards.")

    with exclusive(output, wait=False) as confirm_lock:
        old = load_record(output)
        members = compare(old, settings, config, corpus, output, overwrite)
        new = Record(settings, [member.stored for member in members])
        writer = ShardWriter(output, guarding(tokenizer, layout.end_token), layout)
        staging = Staging(members, settings, options, writer)
        if kept := sum(len(member.stored.shards) - len(member.lost) for member in members):
            progress.note(f"Kept {kept:,} shards from an earlier run")
        if any(member.is_read for member in members):
            folder.require_replaceable(output, old, old.paths - new.paths)  # Before the long work.
            if not old.paths:
                Record().save(output)  # This marks the folder as a set's.
            with open_executor(
                _reserve_encoders(fit_zstd_windows(config.run, corpus)), progress
            ) as executor:
                folder.check_shared(output, executor)
                staging.run(config, corpus, executor, progress)
        _check_selection(members, config, corpus)
        result = manifest.describe(tokenizer, name, settings, members, config.balance)
        confirm_lock()
        folder.publish(
            output, old, new, staging.moves, manifest.small_files(output, result, tokenizer)
        )
    summarize(output, result, tokenizer, [source.label for source in corpus.sources], progress)
    return result


def _for_a_model(config: DataConfig, progress: Progress) -> DataConfig:
    """The config without the keys that alter documents for the sake of learning a tokenizer."""
    if config.deduplicate_lines:
        progress.note("Documents are kept whole: `deduplicate_lines` is only for training.")
    return replace(config, deduplicate_lines=False, huggingface=False)


def _reserve_encoders(run: Run) -> Run:
    """The run for threads, with the encoders' memory taken out of its budget."""
    if uses_ray(run):
        return run
    usable = machine.usable_memory(run.memory)
    fitting = max(usable // (_ENCODER_MEMORY + _TEXT_MEMORY), 1)
    workers = min(run.workers or machine.cores(), fitting)
    left = max(usable - workers * _ENCODER_MEMORY, usable // 8)
    return run.replace(workers=workers, memory=int(machine.budget_for(left)))


def _check_selection(members: list[Member], config: DataConfig, corpus: Corpus) -> None:
    """Check all sources, the stored ones too, so that a set that grows fares as a new one does."""
    stored = [member.stored for member in sorted(members, key=lambda member: member.position)]
    duplicates = {number: one.reading.get("duplicates", 0) for number, one in enumerate(stored)}
    check_selection(corpus, config.holdout, [one.report for one in stored], duplicates)


def _settings(work: Tokenizing, layout: ShardLayout) -> dict[str, Any]:
    """All that a set's sources must have in common."""
    tokenizer, config, _, options, _ = work
    control = () if layout.parse_special_tokens else sorted(tokenizer.parsed.control_tokens)
    return {
        "tokenizer": tokenizer.fingerprint,
        "control_tokens": xxh3_64_hexdigest(ascii(control).encode()),
        "format": layout.format,
        "dtype": layout.dtype,
        "end_token": layout.end_token,
        "ids_before": list(layout.before),
        "ids_after": list(layout.after),
        "parse_special_tokens": layout.parse_special_tokens,
        "shuffle": options.shuffle,
        "input_per_shard": options.input_per_shard and input_size(options, None),
        "holdout": config.holdout and float(config.holdout),
        "deduplicate": config.deduplicate,
    }
