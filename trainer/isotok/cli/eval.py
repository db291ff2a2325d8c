"""`isotok eval`."""

from typing import Annotated

import typer

from isotok.cli import data_options, options
from isotok.errors import ConfigError, IsotokError, suggest
from isotok.progress.terminal import open_progress

_THRESHOLD = "[GROUP:]METRIC=N"


def evaluate(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="DIR...", help="Output folders, tokenizer.json files or hub names."),
    ],
    data: data_options.DataPaths = None,
    config_file: data_options.ConfigFile = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Show a row for each value of this field.")
    ] = None,
    per_file: Annotated[bool, typer.Option("--per-file", help="Show a row for each file.")] = False,
    parity: Annotated[
        str | None,
        typer.Option(
            metavar="GROUP",
            help="Measure parity against this group, which the other groups translate.",
        ),
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare the others with this tokenizer.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metric to show by group and tokenizer.")
    ] = None,
    width: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Estimate each vocabulary's cost in a language model of this width."
        ),
    ] = None,
    layers: Annotated[
        int | None,
        typer.Option(metavar="N", help="The layers of that model. By default, width / 128."),
    ] = None,
    minimums: Annotated[
        list[str] | None,
        typer.Option("--min", metavar=_THRESHOLD, help="Exit with 1 if the metric is below N."),
    ] = None,
    maximums: Annotated[
        list[str] | None,
        typer.Option("--max", metavar=_THRESHOLD, help="Exit with 1 if the metric is above N."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a page with charts.")
    ] = None,
    quote: Annotated[
        bool,
        typer.Option(
            "--quote", help="Put excerpts of the text in the table, the JSON and the page."
        ),
    ] = False,
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
) -> None:
    """Measure tokenizers on some text, side by side."""
    from isotok.evaluate import page
    from isotok.evaluate.costs import model_shape
    from isotok.evaluate.evaluating import by_name, run_evaluation
    from isotok.evaluate.table import render_table
    from isotok.evaluate.thresholds import OF_TEXT, Threshold

    thresholds = [Threshold.parse("min", text) for text in minimums or ()]
    thresholds += [Threshold.parse("max", text) for text in maximums or ()]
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
