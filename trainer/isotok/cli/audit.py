"""`isotok audit`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import data_options, options
from isotok.errors import ConfigError, InputError
from isotok.progress.terminal import open_progress

if TYPE_CHECKING:
    from isotok.dataset import DataConfig
    from isotok.inspection.records import RecordedRun

_RECORDED_KEYS = ("corpus", "holdout", "deduplicate", "deduplicate_lines", "compat")


def audit(
    path: options.TokenizerPath,
    data: data_options.DataPaths = None,
    config_file: data_options.ConfigFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every token.")] = False,
    quote: Annotated[
        bool, typer.Option("--quote", help="Show an excerpt of a line that uses each suspect.")
    ] = False,
    overrides: data_options.Overrides = None,
    quiet: options.Quiet = False,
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


def _recorded_data(
    path: str, record: RecordedRun | None, overrides: list[str] | None
) -> DataConfig:
    """The corpus and selection that the tokenizer's run.json records."""
    if record is None:
        raise ConfigError(f"{path} has no run.json that names a corpus. Give --data PATH.")
    if not all(record.options_of(n).get("path") for n in range(len(record.inputs))):
        raise ConfigError(f"{path} was trained on data in memory. Save it, and give --data PATH.")
    draft = record.draft(f"the run.json of {path}", _RECORDED_KEYS)
    return data_options.finish_data(draft, overrides).writing(*record.written, path)
