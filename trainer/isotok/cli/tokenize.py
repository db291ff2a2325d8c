"""`isotok tokenize` and `isotok submit tokenize`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
from isotok.cli.jobs import follow_submitted
from isotok.errors import ConfigError
from isotok.progress.terminal import open_progress


def tokenize(
    context: typer.Context,
    path: options.TokenizerPath,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="OUT", help="The folder or bucket to write.")
    ],
    format: Annotated[
        str, typer.Option(metavar="NAME", help="megatron, datatrove, llmc or parquet.")
    ],
    data: data_options.DataPaths = None,
    config_file: data_options.ConfigFile = None,
    shuffle: Annotated[
        int | None, typer.Option(metavar="SEED", help="Shuffle each source's documents.")
    ] = None,
    end_token: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Between documents. By default, eos.")
    ] = None,
    dtype: Annotated[
        str | None, typer.Option(metavar="TYPE", help="Of the ids. By default, the narrowest.")
    ] = None,
    input_per_shard: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The stored input that makes one shard.")
    ] = None,
    add_special_tokens: Annotated[
        bool, typer.Option("--add-special-tokens", help="Apply the template, such as a bos.")
    ] = False,
    parse_special_tokens: Annotated[
        bool, typer.Option("--parse-special-tokens", help="Find special tokens in the text.")
    ] = False,
    tokenizer_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="For the manifest and datatrove's metadata.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Delete the shards that are in OUT.")
    ] = False,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="Submit it to this cluster's dashboard.")
    ] = None,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Print the job's id and end.")] = False,
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Encode a corpus into shards for pretraining."""
    from isotok.token_shards import ShardOptions, Tokenizing, output_path, run_tokenizing
    from isotok.tokenizer import Tokenizer

    is_job = address is not None or context.info_name == options.SUBMIT_TOKENIZE
    if no_wait and not is_job:
        raise ConfigError("--no-wait is for a job. Use `isotok submit tokenize`.")
    config, output = data_options.data_config(config_file, data, overrides), output_path(output)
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
    work = Tokenizing(Tokenizer.load(path), config, output, chosen, overwrite)
    progress = open_progress(quiet)
    if not is_job:
        run_tokenizing(work, progress)
        return
    from isotok.jobs.client import send_tokenizing

    job = send_tokenizing(work, address)
    if no_wait:
        print(job.id)
    else:
        follow_submitted(job, progress)
