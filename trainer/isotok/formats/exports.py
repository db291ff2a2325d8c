"""The table of exports. An export gives the same ids in another program, or is refused.

The config and `isotok --help` read the table, so the exports are imported late to save start-up.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal

from isotok.errors import ConfigError
from isotok.progress import Progress, warn

if TYPE_CHECKING:
    from isotok.tokenizer_file import TokenizerFile

EXPORTS = {
    "tiktoken": "tiktoken",
    "sentencepiece": "sentencepiece.writing",
    "gguf": "gguf",
    "vocab": "vocab",
}
"""The module of each export. It has `render(tokenizer)`, and `FILES`, the names it may write."""

if TYPE_CHECKING:
    ExportName = str
else:
    ExportName = Literal[*EXPORTS]


def render(
    name: str, tokenizer: TokenizerFile, progress: Progress | None = None
) -> dict[str, bytes]:
    """An export's files, the main one first. Without `progress`, it neither notes nor warns."""
    from isotok.formats.requirements import Refusal, Rendered

    if name not in EXPORTS:
        raise ConfigError(f"There is no export {name!r}. Choose from {', '.join(EXPORTS)}.")
    try:
        rendered: Rendered = _writer(name).render(tokenizer)
    except Refusal as refusal:
        raise ConfigError(f"Cannot export to {name} with the same ids: {refusal}") from None
    if progress and rendered.note:
        progress.note(rendered.note)
    if progress and rendered.warning:
        warn(rendered.warning)
    return rendered.files


def render_possible(names: Iterable[str], tokenizer: TokenizerFile) -> dict[str, bytes]:
    """The files of several exports. A refusal only warns, so that a finished run is not lost."""
    rendered: dict[str, bytes] = {}
    for name in names:
        try:
            rendered |= render(name, tokenizer)
        except ConfigError as refusal:
            warn(str(refusal))
    return rendered


def require_rendered(
    names: Iterable[str], folders: Collection[Mapping[str, bytes]], output: str
) -> None:
    """Raise ConfigError if `render_possible` left an export out of any of the folders."""
    for name in names:
        written = _writer(name).FILES
        if any(files.keys().isdisjoint(written) for files in folders):
            raise ConfigError(
                f"{output} was written, but without its export to {name}. The warning says why."
            )


def held_in(files: Collection[str]) -> dict[str, list[str]]:
    """The exports that have files among `files`, each with the names of those files."""
    held = {name: [file for file in _writer(name).FILES if file in files] for name in EXPORTS}
    return {name: names for name, names in held.items() if names}


def file_names() -> set[str]:
    """The names of the files that any export may write."""
    return {file for name in EXPORTS for file in _writer(name).FILES}


def _writer(name: str) -> ModuleType:
    return import_module(f"isotok.formats.{EXPORTS[name]}")
