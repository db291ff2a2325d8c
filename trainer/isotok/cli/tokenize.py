"""`isotok tokenize` and `isotok submit tokenize`."""

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command
from isotok.cli.jobs import follow_submitted
from isotok.errors import ConfigError
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@options.TOKENIZER_PATH
@click.option("--output", "-o", required=True, metavar="OUT", help="The folder or bucket to write.")
@click.option(
    "--format",
    required=True,
    metavar="NAME",
    help="The format of the shards: megatron, datatrove, llmc or parquet.",
)
@data_options.DATA_PATHS
@data_options.CONFIG_FILE
@click.option(
    "--shuffle", type=int, metavar="SEED", help="Shuffle each source's documents with this seed."
)
@click.option(
    "--end-token",
    metavar="TOKEN",
    help="The token that separates documents. By default, the eos token.",
)
@click.option(
    "--dtype",
    metavar="TYPE",
    help="The integer type of the token ids. By default, the smallest that holds them.",
)
@click.option(
    "--input-per-shard",
    metavar="SIZE",
    help="The bytes of input, as stored, for each shard, such as 256MB.",
)
@options.ADD_SPECIAL_TOKENS
@click.option(
    "--parse-special-tokens",
    is_flag=True,
    help="Encode a control token's spelling in the text as that token.",
)
@click.option(
    "--tokenizer-name",
    metavar="NAME",
    help="The tokenizer's name in the manifest and in datatrove's metadata.",
)
@click.option("--overwrite", is_flag=True, help="Encode again what differs from the set in OUT.")
@options.JOB_ADDRESS
@options.NO_WAIT
@data_options.OVERRIDES
@options.QUIET
@click.pass_context
def tokenize(
    context: click.Context,
    path: str,
    output: str,
    format: str,
    data: tuple[str, ...],
    config_file: str | None,
    shuffle: int | None,
    end_token: str | None,
    dtype: str | None,
    input_per_shard: str | None,
    add_special_tokens: bool,
    parse_special_tokens: bool,
    tokenizer_name: str | None,
    overwrite: bool,
    address: str | None,
    no_wait: bool,
    overrides: tuple[str, ...],
    quiet: bool,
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
