"""The files that a job leaves for its client: the output folder as an archive, and any error."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping

from isotok.errors import IsotokError, shown
from isotok.jobs.job_entry import FORMAT_VERSION
from isotok.output_folder.manifest import MANIFEST, is_plain_name

IN_PLACE = ".tokenized"
"""The suffix of the marker file that `tokenize` and `sweep` leave in place of an archive."""


def zip_files(files: Mapping[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = str(FORMAT_VERSION).encode()
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzip(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _require_known_format(archive.comment.decode("latin-1"))
            files = {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error):
        files = {}
    if not files or not all(map(is_plain_name, files)):
        raise IsotokError("The job's result arrived damaged. Fetch it again.")
    return files


def error_message(data: bytes | None) -> str | None:
    """Read what `job_entry.save_error` wrote. None if the file is missing or damaged."""
    try:
        error = json.loads(data or b"")
        _require_known_format(error["version"])
        return str(error["message"])
    except (ValueError, KeyError, TypeError):
        return None


def _require_known_format(version: object) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise IsotokError(
            f"The job's files are in format {shown(version)}, and this isotok reads format "
            f"{FORMAT_VERSION}. Use the version of isotok that submitted the job."
        )


def largest(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files of the largest vocabulary size, with paths relative to that size's folder."""
    if MANIFEST in files:
        return dict(files)
    size = max((name.partition("/")[0] for name in files if "/" in name), key=int)
    folder = f"{size}/"
    return {name.removeprefix(folder): files[name] for name in files if name.startswith(folder)}
