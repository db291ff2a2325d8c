"""Where each size's files stand in the output, and the lines that tell the user so."""

import posixpath
from collections.abc import Mapping

from isotok import storage
from isotok.output_folder.manifest import sha256
from isotok.tokenizer_file.names import TOKENIZER

Files = dict[str, bytes]


def side_by_side(folders: Mapping[int, Files], record: Files) -> Files:
    """One size fills the output itself. Several get a folder each, and each has the record."""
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
