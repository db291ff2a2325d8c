"""`isotok eval`."""

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command, argument
from isotok.errors import ConfigError, IsotokError, suggest
from isotok.progress.terminal import open_progress

_THRESHOLD = "[GROUP:]METRIC=N"


@click.command(cls=Command)
@argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="DIR...",
    help="Output folders, tokenizer.json files or hub names.",
)
@data_options.DATA_PATHS
@data_options.CONFIG_FILE
@click.option("--group-by", metavar="FIELD", help="Show a row for each value of this field.")
@click.option("--per-file", is_flag=True, help="Show a row for each file.")
@click.option(
    "--parity",
    metavar="GROUP",
    help="Measure parity against this group, which the other groups translate.",
)
@click.option("--baseline", metavar="NAME", help="Compare the others with this tokenizer.")
@click.option("--metric", metavar="NAME", help="The metric to show by group and tokenizer.")
@click.option(
    "--width",
    type=int,
    metavar="N",
    help="Estimate each vocabulary's cost in a language model of this width.",
)
@click.option(
    "--layers", type=int, metavar="N", help="The layers of that model. By default, width / 128."
)
@click.option(
    "--min",
    "minimums",
    multiple=True,
    metavar=_THRESHOLD,
    help="Exit with 1 if the metric is below N.",
)
@click.option(
    "--max",
    "maximums",
    multiple=True,
    metavar=_THRESHOLD,
    help="Exit with 1 if the metric is above N.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--html", metavar="FILE", help="Also write a page with charts.")
@click.option(
    "--quote", is_flag=True, help="Put excerpts of the text in the table, the JSON and the page."
)
@data_options.OVERRIDES
@options.QUIET
def evaluate(
    paths: tuple[str, ...],
    data: tuple[str, ...],
    config_file: str | None,
    group_by: str | None,
    per_file: bool,
    parity: str | None,
    baseline: str | None,
    metric: str | None,
    width: int | None,
    layers: int | None,
    minimums: tuple[str, ...],
    maximums: tuple[str, ...],
    as_json: bool,
    html: str | None,
    quote: bool,
    overrides: tuple[str, ...],
    quiet: bool,
) -> None:
    """Measure tokenizers on some text, side by side."""
    from isotok.evaluate import page
    from isotok.evaluate.costs import model_shape
    from isotok.evaluate.evaluating import by_name, run_evaluation
    from isotok.evaluate.table import render_table
    from isotok.evaluate.thresholds import OF_TEXT, Threshold

    thresholds = [Threshold.parse("min", text) for text in minimums]
    thresholds += [Threshold.parse("max", text) for text in maximums]
    if metric is not None and metric not in OF_TEXT:
        raise ConfigError(f"--metric {metric} is not measured by group. {suggest(metric, OF_TEXT)}")
    wanted = {metric, *(threshold.metric for threshold in thresholds)}
    if parity is None and "parity" in wanted:
        raise ConfigError("The metric parity needs --parity GROUP.")
    if baseline is None and "change" in wanted:
        raise ConfigError("The metric change needs --baseline NAME.")
    model = model_shape(width, layers)
    if per_file and group_by:
        raise ConfigError("Choose one of --group-by and --per-file.")
    config = data_options.measured_text(config_file, data, overrides, group_by=group_by)
    if html is not None:
        page.check_destination(html)
        config = config.writing(html)

    progress = open_progress(quiet)
    tokenizers = by_name(paths)
    report = run_evaluation(tokenizers, config, parity, per_file, progress, baseline, model, quote)
    try:
        if html is not None:
            # Only the page needs the trainer, whose import takes time.
            from isotok.training.where_it_runs import where_trained_runs

            page.write_page(report, html, list(map(where_trained_runs, tokenizers.values())))
            progress.note(f"Wrote {html}")
    finally:
        print(report.to_json() if as_json else render_table(report, metric), flush=True)
    if failures := [line for threshold in thresholds for line in threshold.failures(report)]:
        raise IsotokError("\n       ".join(failures))
