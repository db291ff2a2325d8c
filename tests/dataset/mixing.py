"""Count sources given as tests/reference/mixture.py takes them."""

import random
from dataclasses import dataclass
from fractions import Fraction

from isotok import corpus, counting, word_table
from isotok.config import load, resolve
from isotok.dataset import DataConfig, open_dataset
from isotok.progress import Progress
from tests.helpers import corpora


def random_documents(dice, count, groups=("",)):
    """Short, so that copies are common. Earlier groups are larger."""
    words = ["a", "b", "é", "cd", "日本", *(f"w{n}" for n in range(dice.choice([1, 40])))]
    sizes = [1 / (n + 1) ** 2 for n in range(len(groups))]
    return [
        (dice.choices(groups, sizes)[0], " ".join(dice.choices(words, k=dice.randint(1, 4))))
        for _ in range(count)
    ]


def as_config(sources, folder=None, seed=0):
    """In files under a folder, or else in memory. The seed shuffles the documents."""
    given = []
    for number, source in enumerate(sources):
        options = dict(source)
        rows = [{"text": text, "lang": group} for group, text in options.pop("documents")]
        random.Random(seed).shuffle(rows)
        if folder is None:
            options["data"] = iter(rows)
        else:
            options["path"] = corpora.write_jsonl(folder / f"{number}.jsonl", rows)
        given.append(options | {"group_by": "lang"})
    return given


@dataclass
class Counted:
    words: dict[str, Fraction]
    unit: int
    record: dict
    held_out: list[tuple[str, str]]


def count(sources, **keys):
    keys = {"model": "wordlevel", "pre_tokenizer": {"type": "WhitespaceSplit"}, **keys}
    config = load(corpus=sources, vocab_size=10, **keys)
    pipeline = resolve(config).pipeline()
    with open_dataset(DataConfig.of(config), pipeline, Progress()) as dataset:
        counts = counting.count(dataset)
        table = word_table.plan_table(counts, dataset, config, True).gather(dataset.executor)
        record = dataset.describe(counts.reports, counts.mixture)
    held_out = [
        (batch.group, text.decode())
        for shard in (dataset.held_out().shards if config.holdout else ())
        for batch in corpus.read(shard, pipeline, corpus.ReadReport())
        for text in batch.documents
    ]
    words = {word.decode(): Fraction(n, table.unit) for word, n in table.to_dict().items()}
    return Counted(words, table.unit, record, held_out)
