"""This build of the package: its identity, and a copy to send to nodes that lack it."""

import platform
import shutil
from functools import cache
from pathlib import Path

import isotok
from isotok import _core
from isotok.engine.ray import node_check
from isotok.errors import IsotokError

_PACKAGE = Path(isotok.__file__).parent


@cache
def identity() -> str:
    return node_check.identify(_PACKAGE)


def require(expected: str | None) -> None:
    """Refuse to work for a driver that runs other code."""
    if expected is not None and expected != identity():
        here = node_check.describe()
        raise IsotokError(node_check.objection(here | {"build": expected}, here, platform.node()))


def stage(folder: Path) -> Path:
    """Copy the package into `folder`. A wheel would not do: Ray caches those by name."""
    copy = folder / _PACKAGE.name
    for path in node_check.portable_files(_PACKAGE):
        destination = copy / path.relative_to(_PACKAGE)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, destination)
    # An editable install keeps the extension apart from the sources.
    shutil.copy(_core.__file__, copy)
    return copy
