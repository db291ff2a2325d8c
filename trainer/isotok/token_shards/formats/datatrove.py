"""The files of datatrove and nanotron: bare ids, each document's end, and three lines of text."""

from collections.abc import Iterator
from contextlib import contextmanager

from isotok.common.formatting import quantity
from isotok.token_shards.formats import Append, ShardFiles, ShardFormat, Tokens


@contextmanager
def _open(files: ShardFiles) -> Iterator[Append]:
    total = 0

    def append(tokens: Tokens) -> None:
        nonlocal total
        data.write(tokens.ids)
        index.write(tokens.ends + total)
        total += len(tokens.ids)

    # Readers look for `.ds`, so it is the last to appear.
    with files.create(".ds") as data:
        with files.create(".ds.index") as index:
            yield append
        with files.create(".ds.metadata") as metadata:
            rounded = quantity(total, "B").replace("B", "T")  # Such as 1.2 GT, for tokens.
            lines = f"{files.tokenizer_name}|{files.dtype.itemsize}\n{total}\n{rounded}"
            metadata.write(lines.encode())


FORMAT = ShardFormat(_open, {"uint16": 2**16, "uint32": 2**32})
