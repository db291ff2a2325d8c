"""`ParityBpeTrainer` on the folder that benchmarks.methods prepares, as a process of its own."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from tokenizers import Tokenizer, models, trainers

from benchmarks.corpora import records


def by_language(path: Path) -> list[list[str]]:
    texts = defaultdict(list)
    for row in records(path):
        texts[row["lang"]].append(row["text"])
    return [texts[lang] for lang in sorted(texts)]


def train(folder: Path) -> None:
    """With the split and the number of merges of isotok's result."""
    ours = json.loads((folder / "out/tokenizer.json").read_bytes())
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = Tokenizer.from_str(json.dumps(ours)).pre_tokenizer
    trainers.ParityBpeTrainer(num_merges=len(ours["model"]["merges"])).train_from_iterator(
        tokenizer,
        train_iterators=by_language(folder / "train.jsonl"),
        dev_iterators=by_language(folder / "parallel.jsonl"),
    )
    tokenizer.save(str(folder / "peer.json"))


if __name__ == "__main__":
    train(Path(sys.argv[1]))
