"""A tokenizer and a corpus in, a folder of token shards out."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from xxhash import xxh3_128_hexdigest

from isotok import storage
from isotok.config import ConfigLike
from isotok.config.sources import Source
from isotok.corpus import Corpus, ReadReport
from isotok.dataset import DataConfig, Dataset, select
from isotok.engine import open_executor
from isotok.errors import ConfigError, InputError
from isotok.progress import Progress, warn
from isotok.progress.lines import python_progress
from isotok.storage.files import refuse_credentials
from isotok.token_shards import folder, manifest
from isotok.token_shards.assignments import Receipts, assign, write_in_order
from isotok.token_shards.encoding import NOT_DOCUMENTS, EncodingPipeline
from isotok.token_shards.options import ShardLayout, ShardOptions, input_size, layout_for
from isotok.token_shards.shuffling import write_shuffled
from isotok.token_shards.writing import ShardWriter
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer

DATA_CONFIG = TypeAdapter(DataConfig)

_VALIDATION_INPUT = (
    16  # A validation shard covers this many times the input, as little is held out.
)


class Tokenizing(NamedTuple):
    """The arguments of one tokenizing run, which a job can carry to a cluster."""

    tokenizer: Tokenizer
    data: DataConfig
    output: str
    options: ShardOptions
    overwrite: bool

    def layout(self) -> ShardLayout:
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
    add_special_tokens: bool = False,
    parse_special_tokens: bool = False,
    tokenizer_name: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Encode a corpus into shards for pretraining, and return their manifest.

    The files are the same on every run. A run that was interrupted resumes when it is repeated,
    unless its data is in memory.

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
            default, about 1/64 of the corpus, from 16 MiB to 1 GiB.
        add_special_tokens: Add the tokens of the tokenizer's template, such as a leading `bos`.
        parse_special_tokens: Encode a special token's spelling in the text as that token.
        tokenizer_name: The tokenizer's name in the manifest and in datatrove's metadata. By
            default, its fingerprint.
        overwrite: Delete the shards in `output`, and start again.

    Raises:
        ConfigError: An option is invalid, or `output` holds other files or another run's shards.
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
    tokenizer, config, output, options, overwrite = work
    writer = ShardWriter(output, tokenizer, work.layout())
    config = replace(config, sources=tuple(_grouped_if_weighed(s, config) for s in config.sources))
    corpus = replace(config.writing(output).plan(progress), whole_documents=True)
    size = input_size(options, corpus.size)
    settings = manifest.describe_settings(tokenizer, writer.layout, options.shuffle, size)
    identity = _identity(settings, config, corpus)
    folder.claim(output, identity, overwrite)
    if config.deduplicate_lines:
        warn(
            "`deduplicate_lines` cuts repeated lines out of documents, which leaves gaps in the "
            "text that a model learns from. To keep documents whole, give "
            "--set deduplicate_lines=false, with --overwrite or a new folder."
        )

    def write(dataset: Dataset, split: str, size: int, stage: str) -> Receipts:
        assignments = assign(dataset, split, size)
        if options.shuffle is None:
            return write_in_order(dataset, assignments, writer, stage)
        return write_shuffled(dataset, assignments, writer, stage, options.shuffle)

    with open_executor(config.run, progress) as executor:
        folder.check_shared(output, executor)
        # What de-duplication chose is saved beside the receipts, so that resuming skips that too.
        reading = {"shard_size": size, "work_dir": storage.join(output, folder.RESUME)}
        selection = replace(config, run=config.run.model_copy(update=reading))
        dataset = select(selection, corpus, EncodingPipeline(tokenizer), executor, progress)
        splits = {"train": write(dataset, "train", size, "Tokenizing")}
        reports = _reports(splits["train"], len(config.sources))
        mixture = dataset.mixture(reports)
        if not mixture.parts:
            raise InputError(
                "The corpus holds no text. Check its paths, `field`, and any options that select."
            )
        if config.holdout:
            rest = dataset.held_out()
            stage = "Tokenizing the holdout"
            splits["validation"] = write(rest, "validation", size * _VALIDATION_INPUT, stage)
        folder.write_record(output, identity, dataset.describe(reports, mixture))

    result = settings | manifest.describe_shards(splits, config.sources, mixture)
    folder.finish(output, result)
    _report_result(output, result, splits, progress)
    return result


def _grouped_if_weighed(source: Source, config: DataConfig) -> Source:
    """Drop `group_by` unless groups have weights, since grouping reorders the documents."""
    is_weighed = config.balance or source.balance or isinstance(source.weight, dict)
    return source if is_weighed else source.model_copy(update={"group_by": None})


def _identity(settings: dict[str, Any], config: DataConfig, corpus: Corpus) -> str | None:
    """A hash of all that decides the shards, or None if some data is in memory."""
    if corpus.size is None:
        return None
    # Folders of shards store this hash, so a key that cannot change the shards must stay out of it.
    no_effect = {"run", "outputs", "is_sampled", "whole_documents"}
    keys = DATA_CONFIG.dump_python(config, mode="json", exclude_unset=True, exclude=no_effect)
    files = [(file.path, file.size, file.version) for file in corpus.files]
    return xxh3_128_hexdigest(json.dumps([settings, keys, files], sort_keys=True).encode())


def _reports(receipts: Receipts, sources: int) -> list[ReadReport]:
    reports = [ReadReport() for _ in range(sources)]
    for source, receipt in receipts:
        reports[source] += receipt.report
    return reports


def _report_result(
    output: str, result: dict[str, Any], splits: dict[str, Receipts], progress: Progress
) -> None:
    receipts = [receipt for own in splits.values() for _, receipt in own]
    if reused := sum(len(receipt.shards) for receipt in receipts if receipt.is_reused):
        progress.note(f"Kept {reused:,} of {len(result['shards']):,} shards from an earlier run")
    for split, sizes in result["splits"].items():
        if sizes["documents"]:
            counts = "{tokens:,} tokens in {documents:,} documents".format(**sizes)
            progress.note(f"Wrote {storage.join(output, split)}: {counts}")
        else:
            warn("`holdout` set nothing aside. Raise it, or set `unit` for plain text.")
