"""The layout of the output folder for one size or several, and the summary that names it."""

import posixpath
from collections.abc import Mapping

from isotok import storage
from isotok.output_folder.manifest import sha256
from isotok.tokenizer_file.names import TOKENIZER

Files = dict[str, bytes]


def side_by_side(folders: Mapping[int, Files], record: Files) -> Files:
    """Lay out the files of each vocabulary size, by their paths within the output folder.

    A single size goes at the top. Several sizes get a folder each. The files in `record`, such as
    `run.json`, go at the top and in each folder.
    """
    return record | {
        f"{size}/{name}" if len(folders) > 1 else name: content
        for size, files in folders.items()
        for name, content in (files | record).items()
    }


def summary(files: Files, output: str) -> str:
    names = sorted({posixpath.basename(name) for name in files})
    hashes = [
        f"  {storage.join(output, name)}  sha256 {sha256(content)}"
        for name, content in files.items()
        if posixpath.basename(name) == TOKENIZER
    ]
    return "\n".join([f"Wrote {output}: {', '.join(names)}", *hashes])
