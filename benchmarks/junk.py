"""What `min_documents` and `deduplicate_lines` remove, and what they cost.

    python -m benchmarks.junk DATA [plain|documents|lines|both]...

Each part trains 65,536 tokens on `prose`, with one document in twenty held out.
"""

import tempfile
import zlib
from collections import Counter
from pathlib import Path

from benchmarks.arguments import data_and_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import print_table
from benchmarks.sampling import Keys, Rows, train
from isotok import Tokenizer

LEAST = 3
PARTS: dict[str, Keys] = {
    "plain": {},
    "documents": {"min_documents": LEAST},
    "lines": {"deduplicate_lines": True},
    "both": {"min_documents": LEAST, "deduplicate_lines": True},
}
_AT_ONCE = 2000


def rare_leaves(tokenizer: Tokenizer, texts: list[str]) -> int:
    """The learned tokens that nothing is merged from, and that too few of the texts use."""
    merges, documents = tokenizer.document["model"]["merges"], Counter[int]()
    leaves = {left + right for left, right in merges} - {part for pair in merges for part in pair}
    for start in range(0, len(texts), _AT_ONCE):
        for encoding in tokenizer.encode_batch(texts[start : start + _AT_ONCE]):
            documents.update(set(encoding.ids))
    return sum(documents[tokenizer.vocab[leaf]] < LEAST for leaf in leaves)


def table(data: Path, scratch: Path, parts: list[str]) -> Rows:
    texts = [row["text"] for row in records(*sorted(data.glob("prose/*.jsonl")))]
    held_out = [text for text in texts if zlib.crc32(text.encode()) % 20 == 0]
    kept = [text for text in texts if zlib.crc32(text.encode()) % 20]
    corpus = write_records(scratch / "train.jsonl", ({"text": text} for text in kept))
    seen = {line for text in kept for line in text.split("\n")}
    unseen = [line for text in held_out for line in text.split("\n") if line not in seen]
    for part in parts:
        run, _ = train(scratch, PARTS[part] | {"corpus": str(corpus), "vocab_size": 65536})
        tokenizer = Tokenizer.load(scratch / "out")
        encoded = (
            tokenizer.encode_batch(some, add_special_tokens=False) for some in (held_out, unseen)
        )
        tokens = [f"{sum(len(one.ids) for one in results):,}" for results in encoded]
        yield [part, f"{rare_leaves(tokenizer, kept):,}", *tokens, f"{run.seconds:.1f} s"]


if __name__ == "__main__":
    data, names = data_and_parts(PARTS)
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Keys", "Rare tokens", "Held-out tokens", "On unseen lines", "Time"],
            table(data, Path(folder), names),
        )
