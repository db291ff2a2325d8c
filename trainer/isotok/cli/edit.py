"""`isotok edit`."""

import click

from isotok.cli import options
from isotok.cli.help import Command
from isotok.progress.terminal import open_progress


@click.command(cls=Command)
@options.TOKENIZER_PATH
@click.option("--output", "-o", required=True, metavar="DIR", help="The folder to write.")
@click.option(
    "--rename",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    help="Give a token a new text; may repeat.",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set roles.ROLE, chat_template or tokenizer_config.KEY. null removes one.",
)
@options.QUIET
def edit(
    path: str, output: str, renames: tuple[str, ...], overrides: tuple[str, ...], quiet: bool
) -> None:
    """Rename tokens, or change roles and settings.

    The chat template can change too. No id moves, so a model's weights still fit."""
    from isotok.config.loading import Draft
    from isotok.editing import run_editing
    from isotok.editing.request import parse_renames
    from isotok.output_folder import summary
    from isotok.tokenizer import Tokenizer

    progress, base, draft = open_progress(quiet), Tokenizer.load(path), Draft()
    if renames:
        draft.put(("rename",), parse_renames(renames, base.parsed.ids), "--rename")
    for override in overrides:
        draft.override(override)
    edited = run_editing(path, base, draft, output)
    progress.note(summary(dict(edited.files), output))
