"""`isotok sweep`."""

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command
from isotok.cli.jobs import follow_submitted
from isotok.errors import ConfigError
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@options.CONFIG_FILE
@click.option(
    "--vary",
    multiple=True,
    metavar="'KEY=[A, B]'",
    help="The values to try for a config key; may repeat.",
)
@options.OUTPUT
@options.OVERRIDES
@click.option("--corpus", multiple=True, metavar="PATH", help="The text to train on. May repeat.")
@options.VOCAB_SIZES
@options.PRESET_NAME
@click.option(
    "--data", multiple=True, metavar="PATH", help="Evaluate on this text, not on the held-out text."
)
@click.option("--group-by", metavar="FIELD", help="Group --data by the values of this field.")
@click.option(
    "--baseline", metavar="NAME", help="The candidate to compare with. By default, the first."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--quote", is_flag=True, help="Put excerpts of the text in the report.")
@options.JOB_ADDRESS
@options.NO_WAIT
@options.QUIET
@click.pass_context
def sweep(
    context: click.Context,
    config: str | None,
    vary: tuple[str, ...],
    output: str | None,
    overrides: tuple[str, ...],
    corpus: tuple[str, ...],
    vocab_size: tuple[str, ...],
    preset: str | None,
    data: tuple[str, ...],
    group_by: str | None,
    baseline: str | None,
    as_json: bool,
    quote: bool,
    address: str | None,
    no_wait: bool,
    quiet: bool,
) -> None:
    """Train and compare every combination of some options.

    The output gets a folder for each candidate, and report.html. Run the command again after a
    failure, and it trains only the candidates that are missing.
    """
    from isotok.evaluate.table import render_table
    from isotok.training.sweeping import Sweep, run_sweep
    from isotok.training.sweeping.candidates import parse_vary

    is_job = address is not None or context.info_name == options.SUBMIT_SWEEP
    if no_wait and not is_job:
        raise ConfigError("--no-wait is for a job. Use `isotok submit sweep`.")
    if as_json and is_job:
        raise ConfigError("A job logs a table. For JSON, run `isotok eval --json` on its folders.")
    if group_by and not data:
        raise ConfigError("--group-by is for --data. For the corpus, set corpus.group_by.")
    draft = options.draft_config(
        config, overrides, corpus=corpus, vocab_size=vocab_size, preset=preset, output=output
    )
    text = data_options.data_config(None, data, (), group_by=group_by) if data else None
    work = Sweep.of(draft.finish(needs_size=False), parse_vary(vary), text, baseline, quote)
    progress = open_progress(quiet)
    if not is_job:
        report = run_sweep(work, progress)
        print(report.to_json() if as_json else render_table(report))
        return
    from isotok.jobs.client import send_sweep

    job = send_sweep(work, address, progress)
    if no_wait:
        print(job.id)
    else:
        follow_submitted(job, progress)
