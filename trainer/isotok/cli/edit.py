"""`isotok edit`."""

from typing import Annotated

import typer

from isotok.cli import options
from isotok.progress.terminal import open_progress


def edit(
    path: options.TokenizerPath,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")
    ],
    renames: Annotated[
        list[str] | None,
        typer.Option("--rename", metavar="OLD=NEW", help="Give a token a new text; may repeat."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Set roles.ROLE, chat_template or tokenizer_config.KEY. null removes one.",
        ),
    ] = None,
    quiet: options.Quiet = False,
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
    for override in overrides or ():
        draft.override(override)
    edited = run_editing(path, base, draft, output)
    progress.note(summary(dict(edited.files), output))
