"""The same tokenizer in other programs' formats, or the reason why its ids would change there.

The config and `isotok --help` take the names from here, so all else is imported only when used.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, get_args

from isotok.errors import ConfigError
from isotok.progress import Progress

if TYPE_CHECKING:
    from isotok.tokenizer_file import TokenizerFile

ExportName = Literal["tiktoken", "sentencepiece", "gguf", "vocab"]
"""Each is a module here, with `FILES` (the names that it may write) and `render(tokenizer)`."""
EXPORTS: tuple[str, ...] = get_args(ExportName)


def render(
    name: str, tokenizer: TokenizerFile, progress: Progress | None = None
) -> dict[str, bytes]:
    """An export's files, the main one first. `progress` gets its notes and warnings."""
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
        progress.warn(rendered.warning)
    return rendered.files


def render_possible(
    names: Iterable[str], tokenizer: TokenizerFile, progress: Progress
) -> dict[str, bytes]:
    """Warns of a refused export and goes on, so that a finished training run is not lost."""
    rendered: dict[str, bytes] = {}
    for name in names:
        try:
            rendered |= render(name, tokenizer)
        except ConfigError as refusal:
            progress.warn(str(refusal))
    return rendered


def require_rendered(
    names: Iterable[str], folders: Collection[Mapping[str, bytes]], output: str
) -> None:
    """Raises if `render_possible` had to leave an export out."""
    for name in names:
        written = _writer(name).FILES
        if any(files.keys().isdisjoint(written) for files in folders):
            raise ConfigError(
                f"{output} was written, but without its export to {name}. The warning says why."
            )


def _writer(name: str) -> ModuleType:
    module = "sentencepiece.writing" if name == "sentencepiece" else name
    return import_module(f"isotok.formats.{module}")
