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
        str,
        typer.Option(
            metavar="NAME", help="The format of the shards: megatron, datatrove, llmc or parquet."
        ),
    ],
    data: data_options.DataPaths = None,
    config_file: data_options.ConfigFile = None,
    shuffle: Annotated[
        int | None,
        typer.Option(metavar="SEED", help="Shuffle each source's documents with this seed."),
    ] = None,
    end_token: Annotated[
        str | None,
        typer.Option(
            metavar="TOKEN", help="The token that separates documents. By default, the eos token."
        ),
    ] = None,
    dtype: Annotated[
        str | None,
        typer.Option(
            metavar="TYPE",
            help="The integer type of the token ids. By default, the smallest that holds them.",
        ),
    ] = None,
    input_per_shard: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="The bytes of input, as stored, for each shard, such as 256MB."
        ),
    ] = None,
    add_special_tokens: Annotated[
        bool,
        typer.Option(help="Add the tokens of the tokenizer's template, such as a leading bos."),
    ] = True,
    parse_special_tokens: Annotated[
        bool,
        typer.Option(
            "--parse-special-tokens",
            help="Encode a control token's spelling in the text as that token.",
        ),
    ] = False,
    tokenizer_name: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The tokenizer's name in the manifest and in datatrove's metadata."
        ),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Encode again what differs from the set in OUT.")
    ] = False,
    address: options.JobAddress = None,
    no_wait: options.NoWait = False,
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Encode a corpus into token shards for pretraining.

    If OUT already holds a set of shards, only the new sources are encoded."""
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
