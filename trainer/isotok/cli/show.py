"""`isotok show`."""

import sys

import click

from isotok.cli.help import Command, argument
from isotok.common.formatting import printable
from isotok.errors import InputError

SET_TOKENIZER = click.option(
    "--tokenizer",
    metavar="PATH",
    help="The tokenizer of a set of token shards that holds no copy of it, as those of 0.2.0.",
)


@click.command(cls=Command)
@argument("folder", metavar="SHARDS", help="The folder or bucket that `tokenize` wrote.")
@click.option(
    "--document",
    type=click.IntRange(min=0),
    metavar="N",
    help="Print only this document. The first is 0.",
)
@SET_TOKENIZER
def show(folder: str, document: int | None, tokenizer: str | None) -> None:
    """Print the documents in token shards as text.

    Special tokens are printed too."""
    from isotok.token_shards.stored import ShardSet

    shards = ShardSet.open(folder)
    decode = shards.tokenizer(tokenizer).decode
    total = sum(shard.documents for shard in shards.manifest.shards)
    if document is not None and document >= total:
        raise InputError(f"{folder} has {total:,} documents. Give --document 0 to {total - 1}.")
    for number, shard, ids in shards.documents(document or 0):
        text = decode(ids, keep_special_tokens=True)
        if document is None:
            print(printable(f"--- Document {number}: {len(ids):,} tokens in {shard.prefix}"))
        print(printable(text) if sys.stdout.isatty() else text)
        if document is not None:
            break
