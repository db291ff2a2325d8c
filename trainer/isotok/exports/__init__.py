"""The same tokenizer in other programs' formats, or the reason why its ids would change there.

An export is a module with the names of its `FILES`, and `render`, which may raise a `Refusal`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from isotok.errors import ConfigError
from isotok.exports import gguf, sentencepiece, tiktoken, vocab
from isotok.exports.requirements import Design, Refusal, Rendered
from isotok.progress import Progress
from isotok.tokenizer_file.loaded import Loaded

Files = Mapping[str, bytes]


class _Export(Protocol):
    @property
    def FILES(self) -> Sequence[str]: ...
    def render(self, loaded: Loaded, design: Design) -> Rendered: ...


EXPORTS: dict[str, _Export] = {
    "tiktoken": tiktoken,
    "sentencepiece": sentencepiece,
    "gguf": gguf,
    "vocab": vocab,
}


def render(name: str, files: Files, progress: Progress | None = None) -> dict[str, bytes]:
    """An export's files, made from those of an output folder. The first is the main one.

    `progress` hears what its user still needs to know.
    """
    if name not in EXPORTS:
        raise ConfigError(f"There is no export {name!r}. Choose from {', '.join(EXPORTS)}.")
    loaded = Loaded(files)
    try:
        rendered = EXPORTS[name].render(loaded, Design.of(loaded))
    except Refusal as refusal:
        raise ConfigError(f"Cannot export to {name} with the same ids: {refusal}") from None
    if progress and rendered.note:
        progress.note(rendered.note)
    if progress and rendered.warning:
        progress.warn(rendered.warning)
    return rendered.files


def rehearse(names: Iterable[str], stand_in: Files, progress: Progress) -> list[str]:
    """Export a tokenizer that has learned nothing, to be refused early. Gives the file names."""
    return [file for name in names for file in render(name, stand_in, progress)]


def render_possible(names: Iterable[str], files: Files, progress: Progress) -> dict[str, bytes]:
    """A refusal that only the vocabulary could show must not cost the training run."""
    rendered: dict[str, bytes] = {}
    for name in names:
        try:
            rendered |= render(name, files)
        except ConfigError as refusal:
            progress.warn(str(refusal))
    return rendered


def require_rendered(names: Iterable[str], folders: Collection[Files], output: str) -> None:
    """Raises if `render_possible` had to leave an export out."""
    for name in names:
        if any(files.keys().isdisjoint(EXPORTS[name].FILES) for files in folders):
            raise ConfigError(
                f"{output} was written, but without its export to {name}. The warning says why."
            )
