"""Identifies this build of isotok, checks that a node can run it, and copies it for sending.

This module runs on nodes that lack the package, so it imports only the standard library at its top.
"""

import hashlib
import importlib.util
import platform
import shutil
import sys
from functools import cache
from pathlib import Path

_NEEDED = ("click", "numpy", "pyarrow", "pydantic", "regex", "ruamel.yaml", "tokenizers", "xxhash")
_BACKPORTS = ("backports.zstd",) if sys.version_info < (3, 14) else ()

Machine = dict[str, str]
"""A node's `build` of isotok (empty if none), its `platform`, and its `missing` libraries."""


@cache
def identity() -> str:
    """The hash of the build that this process runs."""
    return describe_machine()["build"]


def require(expected: str | None) -> None:
    """Refuse to run a task for a driver that runs another build."""
    from isotok.errors import IsotokError  # Not at the top: see the module's docstring.

    if expected is not None and expected != identity():
        here = describe_machine()
        raise IsotokError(incompatibility(here | {"build": expected}, here, platform.node()))


def copy_package(folder: Path) -> Path:
    """Copy isotok into `folder`. A wheel would not do, because Ray caches wheels by name."""
    package, copy = Path(__file__).parents[2], folder / "isotok"
    for path in _portable_files(package):
        destination = copy / path.relative_to(package)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, destination)
    # An editable install keeps the extension apart from the sources.
    shutil.copy(str(_find("isotok._core")), copy)
    return copy


def hash_package(package: Path) -> str:
    """Hash the package's files and the C++ sources of its extension, alike on every platform."""
    digest = hashlib.sha256(_native_source_hash().encode())
    for path in _portable_files(package):
        digest.update(path.relative_to(package).as_posix().encode() + b"\0")
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]


def describe_machine() -> Machine:
    package = _find("isotok")
    version = ".".join(platform.python_version_tuple()[:2])
    return {
        "build": hash_package(Path(package).parent) if package else "",
        "platform": f"Python {version} on {sys.platform} {platform.machine()}",
        "missing": " ".join(name for name in _NEEDED + _BACKPORTS if not _find(name)),
    }


def incompatibility(ours: Machine, theirs: Machine, node: str) -> str | None:
    """Why a node cannot run our build, either as installed there or as shipped to it."""
    if theirs["build"] and theirs["build"] != ours["build"]:
        return (
            f"Node {node} has a different build of isotok ({theirs['build']}, not "
            f"{ours['build']}). Install the same one there, or remove it so that this one is sent."
        )
    if not theirs["build"] and theirs["platform"] != ours["platform"]:
        return (
            f"Node {node} lacks isotok and runs {theirs['platform']}, while this build is for "
            f"{ours['platform']}. Install isotok on the nodes."
        )
    if theirs["missing"]:
        return f"Node {node} lacks libraries that isotok needs. Install there: {theirs['missing']}"
    return None


def _portable_files(package: Path) -> list[Path]:
    """The package's files, except compiled ones, which differ between platforms."""
    return sorted(
        path
        for path in package.rglob("*")
        if path.is_file()
        and path.suffix not in (".pyc", ".pyi", ".so", ".pyd")
        and not path.name.startswith(".")
        and path.parent.name != "__pycache__"
    )


def _native_source_hash() -> str:
    """The hash of the C++ sources. It is empty for a broken extension, which matches no build."""
    try:
        return str(importlib.import_module("isotok._core").SOURCE_HASH)
    except (ImportError, AttributeError):
        return ""


def _find(module: str) -> str | None:
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        return None
    return spec.origin if spec else None
