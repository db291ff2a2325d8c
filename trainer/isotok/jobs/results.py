"""A job's output folder as one archive, which the cluster keeps for `jobs fetch`."""

import io
import zipfile
from collections.abc import Mapping, Sequence

from isotok import storage
from isotok.errors import IsotokError
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD, is_plain_name, listed_files


def zip_output(output: str, sizes: Sequence[int]) -> bytes:
    names = [RUN_RECORD]
    for folder in [f"{size}/" for size in sizes] if len(sizes) > 1 else [""]:
        listed = listed_files(storage.read_bytes(storage.join(output, folder + MANIFEST)))
        names += [folder + name for name in [*(listed or ()), MANIFEST]]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, storage.read_bytes(storage.join(output, name)))
    return data.getvalue()


def unzip(data: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        files = {}
    if not files or not all(map(is_plain_name, files)):
        raise IsotokError("The job's result arrived damaged. Fetch it again.")
    return files


def largest(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files of the largest size, named as within its folder."""
    if MANIFEST in files:
        return dict(files)
    size = max((name.partition("/")[0] for name in files if "/" in name), key=int)
    return {
        name.partition("/")[2]: content
        for name, content in files.items()
        if name.startswith(f"{size}/")
    }
