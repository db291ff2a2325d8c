"""The command line that the scripts share: the folder of the corpora, then any of their parts."""

import sys
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path


def data_and_parts(parts: Collection[str] = ()) -> tuple[Path, list[str]]:
    """All the parts if none is named. A mistake ends the script with its docstring."""
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(sys.modules["__main__"].__doc__)
    return Path(sys.argv[1]).resolve(), sys.argv[2:] or list(parts)


def run_parts(parts: Mapping[str, Callable[[Path, Path], object]]) -> None:
    """Each is given the folder of the corpora, and a scratch folder of its own."""
    data, names = data_and_parts(parts)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](data, Path(scratch))
