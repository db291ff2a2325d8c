"""The place for what a failed run saves. It is outside the output, which may be published."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from isotok import storage
from isotok.errors import IsotokError
from isotok.output_folder.manifest import sha256
from isotok.tokenizer_file.names import TOKENIZER


def rescue_folder() -> str:
    """A folder that only this user can read: ~/.local/state/isotok, or else a temporary one."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder = os.path.join(state, "isotok")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return tempfile.mkdtemp(prefix="isotok-")
    return folder


@contextmanager
def kept_on_failure(files: Mapping[str, bytes]) -> Iterator[None]:
    """If the block cannot publish `files`, save them elsewhere, and add the place to the error."""
    try:
        yield
    except IsotokError as error:
        error.args = (f"{error} {_keep(files)}",)
        raise


def _keep(files: Mapping[str, bytes]) -> str:
    digest = sha256("".join(name + sha256(content) for name, content in files.items()).encode())
    try:
        folder = os.path.join(rescue_folder(), f"result-{digest[:16]}")
        for name in sorted(files, key=lambda name: name.endswith(TOKENIZER)):
            storage.write_bytes(os.path.join(folder, name), files[name])
    except OSError as error:
        return f"The new result could not be kept elsewhere: {error.strerror or error}."
    return f"The new result is kept in {folder}."
