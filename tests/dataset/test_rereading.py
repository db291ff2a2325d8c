"""A dataset of files can be read again. A Python generator streams, and is not kept."""

import gc
import weakref
from contextlib import contextmanager

import pytest

from isotok.config import load, resolve
from isotok.dataset import DataConfig, open_dataset
from isotok.progress import Progress
from tests.helpers import corpora

TEXTS = [f"document {number}" for number in range(400)]


@contextmanager
def opened(source, **keys):
    config = load(corpus=[source], vocab_size=300, run={"shard_size": 500}, **keys)
    with open_dataset(DataConfig.of(config), resolve(config).pipeline(), Progress()) as dataset:
        yield dataset


def texts_of(dataset):
    def read(reader, shards):
        yield from ()
        return [t.decode() for s in shards for batch in reader.read(s) for t in batch.documents]

    found = []
    dataset.scan(read, "Reading", found.extend)
    return sorted(found)


def test_files_and_a_generator_hold_out_the_same_documents_whenever_asked(tmp_path):
    path = corpora.write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in TEXTS])
    with opened({"path": path}, holdout=0.25) as dataset:
        held_out, kept = texts_of(dataset.held_out()), texts_of(dataset)
        assert (texts_of(dataset.held_out()), texts_of(dataset)) == (held_out, kept)
    assert held_out
    assert sorted(held_out + kept) == sorted(TEXTS)
    with opened({"data": iter(TEXTS)}, holdout=0.25) as dataset:
        assert texts_of(dataset) == kept
        assert texts_of(dataset.held_out()) == texts_of(dataset.held_out()) == held_out
    with opened({"data": iter(TEXTS)}, holdout=0.25) as dataset:
        assert texts_of(dataset.held_out()) == held_out


def test_a_generator_is_read_twice_only_if_it_was_made_rereadable():
    with opened({"data": iter(TEXTS)}) as dataset:
        kept = dataset.rereadable()
        assert texts_of(kept) == texts_of(kept) == sorted(TEXTS)
        with pytest.raises(RuntimeError, match="read already"):
            texts_of(dataset)


@pytest.mark.parametrize("keys", [{}, {"holdout": 0.25}])
def test_a_stream_frees_the_shards_that_have_passed(keys):
    with opened({"data": iter(TEXTS)}, **keys) as dataset:
        passed = [weakref.ref(shard.held) for shard in dataset.shards]
        gc.collect()
        assert len(passed) > 5
        assert not any(held() for held in passed)
