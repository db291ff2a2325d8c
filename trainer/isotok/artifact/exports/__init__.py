"""The same tokenizer in other programs' formats, or the reason why its ids would change there.

An export is a module with `check` and `file_names`, which need no vocabulary, and `render`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from isotok.artifact.exports import gguf, sentencepiece, tiktoken, vocab
from isotok.artifact.exports.design import Design, Refusal
from isotok.artifact.loaded import Loaded
from isotok.errors import ConfigError

if TYPE_CHECKING:
    from isotok.config import Recipe


class _Export(Protocol):
    def check(self, design: Design) -> None: ...
    def file_names(self, design: Design) -> tuple[str, ...]: ...
    def render(self, loaded: Loaded) -> dict[str, bytes]: ...


EXPORTS: dict[str, _Export] = {
    "tiktoken": tiktoken,
    "sentencepiece": sentencepiece,
    "gguf": gguf,
    "vocab": vocab,
}


def plan(recipe: Recipe) -> list[str]:
    """The files that a config's exports will add. Raises if it shows that one would be refused."""
    planned: list[str] = []
    for name in recipe.config.export:
        with _export(name) as export:
            design = Design.of_recipe(recipe)
            export.check(design)
            planned += export.file_names(design)
    return planned


def render(name: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """An export's files, made from those of an output directory. The first is the main one."""
    loaded = Loaded(files)
    with _export(name) as export:
        export.check(Design.of_loaded(loaded))
        return export.render(loaded)


def advice(name: str, files: Mapping[str, bytes]) -> str | None:
    """What the user of an export that succeeded still needs to know."""
    design = Design.of_loaded(Loaded(files))
    if name != "gguf" or not design.byte_level:
        return None
    return (
        "llama.cpp's model converter will not recognise a new vocabulary. "
        f'Have it set tokenizer.ggml.pre to "{gguf.split_name(design)}".'
    )


@contextmanager
def _export(name: str) -> Iterator[_Export]:
    if name not in EXPORTS:
        raise ConfigError(f"There is no export {name!r}. Choose from {', '.join(EXPORTS)}.")
    try:
        yield EXPORTS[name]
    except Refusal as refusal:
        raise ConfigError(f"Cannot export to {name} with the same ids: {refusal}") from None
