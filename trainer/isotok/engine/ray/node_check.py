"""Tells whether a machine can run this build of isotok.

This module travels alone to machines that may lack the package, so it imports only the standard
library. Run as a script, it is the entry point of a submitted job.
"""

import hashlib
import importlib.util
import json
import os
import platform
import sys
from pathlib import Path

_NEEDED = ("numpy", "pyarrow", "pydantic", "regex", "ruamel.yaml", "tokenizers", "typer", "xxhash")

ORDER = "job.json"
PACKAGE = "package"
"""Their names in the folder of a submitted job."""

Facts = dict[str, str]


def portable_files(package: Path) -> list[Path]:
    """All of the package but what is compiled, which differs between platforms."""
    compiled = (".pyc", ".pyi", ".so", ".pyd")
    files = (path for path in package.rglob("*") if path.is_file())
    return sorted(
        path
        for path in files
        if path.suffix not in compiled
        and not path.name.startswith(".")
        and path.parent.name != "__pycache__"
    )


def identify(package: Path) -> str:
    """Covers the package's files, and the sources that the extension was compiled from."""
    digest = hashlib.sha256(_native_sources().encode())
    for path in portable_files(package):
        digest.update(path.relative_to(package).as_posix().encode() + b"\0")
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]


def describe() -> Facts:
    """This machine's build of isotok (empty if none), its platform, and the libraries it lacks."""
    package = _find("isotok")
    version = ".".join(platform.python_version_tuple()[:2])
    return {
        "build": identify(Path(package).parent) if package else "",
        "platform": f"Python {version} on {sys.platform} {platform.machine()}",
        "missing": " ".join(name for name in _NEEDED if not _find(name)),
    }


def objection(ours: Facts, theirs: Facts, node: str) -> str | None:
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


def _native_sources() -> str:
    """Empty if the extension is broken or has no hash, which makes it another build."""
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


def _start_job(folder: Path) -> None:
    here, node = describe(), platform.node()
    problem = objection(json.loads((folder / ORDER).read_bytes())["client"], here, node)
    if not problem and not here["build"]:
        sys.path.insert(0, os.fspath(folder / PACKAGE))
        try:
            importlib.import_module("isotok._core")
        except ImportError as error:
            problem = f"Node {node} cannot load the isotok sent to it ({error}). Install it there."
    if problem:
        sys.exit(f"error: {problem}")
    sys.exit(importlib.import_module("isotok.cli").main(["jobs", "run", os.fspath(folder)]))


if __name__ == "__main__":
    _start_job(Path(__file__).resolve().parent)
