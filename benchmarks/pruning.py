"""What pruning to one language costs, beside dropping the same number of tokens by rank.

    python -m benchmarks.pruning DATA

One document in ten is held out. Tokens are counted by `tokenizers`.
"""

import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

from tokenizers import Tokenizer

import isotok
from benchmarks.arguments import data_and_parts
from benchmarks.corpora import records
from benchmarks.measure import print_table
from benchmarks.methods import length

CASES = (
    ("openai-community/gpt2", "python-docs", 8192),
    ("FacebookAI/xlm-roberta-base", "help-ru", 24576),
)


def compare(data: Path) -> Iterator[tuple[str, ...]]:
    for name, source, size in CASES:
        texts = [row["text"] for row in records(data / f"prose/{source}.jsonl")]
        seen = [text for text in texts if zlib.crc32(text.encode()) % 10]
        held_out = [text for text in texts if not zlib.crc32(text.encode()) % 10]
        base, run = isotok.Tokenizer.load(name), {"executor": "local"}
        by_use = isotok.prune(base, to=size, data=iter(seen), run=run)
        with warnings.catch_warnings(action="ignore"):
            by_rank = isotok.prune(base, to=size, data=iter(["."]), run=run)
        loaded = (Tokenizer.from_buffer(t.files["tokenizer.json"]) for t in (base, by_use, by_rank))
        before, *after = (length(tokenizer, held_out) for tokenizer in loaded)
        growth = (f"{tokens / before - 1:+.1%}" for tokens in after)
        yield name, source, f"{len(base):,} to {size:,}", *growth


if __name__ == "__main__":
    data, _ = data_and_parts()
    header = ("Base", "Text", "Size", "Tokens, pruned by use", "Tokens, cut by rank")
    print_table(header, compare(data))
