"""`isotok audit`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from isotok.cli import data_options, options
from isotok.cli.help import Command
from isotok.errors import ConfigError, InputError
from isotok.progress.terminal import open_progress

if TYPE_CHECKING:
    from isotok.dataset import DataConfig
    from isotok.inspection.records import RecordedRun

_RECORDED_KEYS = ("corpus", "holdout", "deduplicate", "deduplicate_lines", "compat")


@click.command(cls=Command)
@options.TOKENIZER_PATH
@data_options.DATA_PATHS
@data_options.CONFIG_FILE
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every token.")
@click.option("--quote", is_flag=True, help="Show an excerpt of a line that uses each suspect.")
@data_options.OVERRIDES
@options.QUIET
def audit(
    path: str,
    data: tuple[str, ...],
    config_file: str | None,
    as_json: bool,
    quote: bool,
    overrides: tuple[str, ...],
    quiet: bool,
) -> None:
    """List the tokens that look like junk or private text.

    By default, the audit reads the corpus that the folder's run.json names.
    """
    from isotok.inspection.audit import run_audit
    from isotok.inspection.records import Provenance

    progress = open_progress(quiet)
    provenance = Provenance.load(path)
    if data or config_file:
        config = data_options.data_config(config_file, data, overrides)
    else:
        config = _recorded_data(path, provenance.record, overrides)
    try:
        result = run_audit(
            provenance.tokenizer, config, provenance.manifest.get("options", {}), progress
        )
    except InputError as error:
        if data or config_file:
            raise
        raise InputError(
            f"{error} This is the corpus of run.json, which --data replaces."
        ) from None
    print(result.to_json(quote) if as_json else result.to_text(quote))


def _recorded_data(path: str, record: RecordedRun | None, overrides: Sequence[str]) -> DataConfig:
    """The corpus and selection that the tokenizer's run.json records."""
    if record is None:
        raise ConfigError(f"{path} has no run.json that names a corpus. Give --data PATH.")
    if not all(record.options_of(n).get("path") for n in range(len(record.inputs))):
        raise ConfigError(f"{path} was trained on data in memory. Save it, and give --data PATH.")
    draft = record.draft(f"the run.json of {path}", _RECORDED_KEYS)
    return data_options.finish_data(draft, overrides).writing(*record.written, path)
