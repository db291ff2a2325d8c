"""Counting on threads, with a pipeline whose words `bytes.split` finds too."""

import random
from collections import Counter
from contextlib import closing, contextmanager

from isotok import counting, word_table
from isotok.config import load, resolve
from isotok.dataset import DataConfig, select
from isotok.engine.threads import ThreadExecutor
from isotok.progress import Progress

SPLIT = {"preset": "words", "pre_tokenizer": {"type": "WhitespaceSplit"}, "vocab_size": 500}
SPLIT |= {"decoder": None}


class Notes(Progress):
    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)


def write_words(folder, files=8, words=3000, seed=0):
    """Skewed words of 1 to 40 bytes. Gives their counts."""
    dice, counts = random.Random(seed), Counter()
    folder.mkdir(exist_ok=True)
    for number in range(files):
        ranks = (int(dice.random() ** 4 * 50 * words) for _ in range(words))
        drawn = [b"%x" % rank * (1 + rank % 8) for rank in ranks]
        (folder / f"{seed}-{number}.txt").write_bytes(b" ".join(drawn))
        counts.update(drawn)
    return counts


def in_order(counts):
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def rows_of(table):
    return list(table.to_dict().items())


@contextmanager
def counted(source, run=None, progress=None, executor=None, **keys):
    config = load(SPLIT | keys, corpus=source, run=run or {})
    data, progress = DataConfig.of(config), progress or Progress()
    with closing(ThreadExecutor(config.run.workers or 2, config.run.memory)) as threads:
        pipeline = resolve(config).pipeline()
        dataset = select(data, data.plan(Progress()), pipeline, executor or threads, progress)
        yield counting.count(dataset), dataset


def rows(source, run=None, progress=None, executor=None, **keys):
    with counted(source, run, progress, executor, **keys) as (counts, dataset):
        plan = word_table.plan_table(counts, dataset, load(SPLIT | keys, corpus="unused"), True)
        return rows_of(plan.gather(dataset.executor))
