"""The trainers' own readers open the shards, and give the ids of `tokenizers`."""

from itertools import chain

import numpy as np
import pytest

import isotok
from tests.helpers import corpora
from tests.helpers.trained import trained
from tests.token_shards.folders import with_end

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore")]

TEXTS = [*corpora.documents(300, seed=5), "An end<|endoftext|>that is only text"]


def prefixes(tmp_path, format, dtype):
    path, out = corpora.write_jsonl(tmp_path / "a.jsonl", TEXTS), tmp_path / "out"
    options = {"format": format, "dtype": dtype, "input_per_shard": "50kB"}
    shards = isotok.tokenize(trained("gpt2"), path, out, **options)["shards"]
    assert len(shards) > 1
    return [f"{out}/{shard['prefix']}" for shard in shards]


@pytest.mark.parametrize("dtype", ["uint16", "int32"])
def test_megatron(dtype, tmp_path):
    from megatron.core.datasets.indexed_dataset import IndexedDataset, IndexedDatasetBuilder

    found = []
    for prefix in prefixes(tmp_path, "megatron", dtype):
        dataset = IndexedDataset(prefix)
        assert dataset.document_indices.tolist() == list(range(len(dataset) + 1))
        own = [dataset[number].tolist() for number in range(len(dataset))]
        found += own

        builder = IndexedDatasetBuilder(f"{tmp_path}/theirs.bin", np.dtype(dtype).type)
        for ids in own:
            builder.add_document(ids, [len(ids)])
        builder.finalize(f"{tmp_path}/theirs.idx")
        for suffix in (".bin", ".idx"):
            theirs, ours = tmp_path / f"theirs{suffix}", tmp_path / (prefix + suffix)
            assert theirs.read_bytes() == ours.read_bytes()
    assert found == with_end(trained("gpt2"), TEXTS)


@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_datatrove(dtype, tmp_path):
    from datatrove.pipeline.tokens.merger import get_data_reader, load_doc_ends
    from datatrove.utils.dataset import DatatroveFolderDataset

    found, width = [], np.dtype(dtype).itemsize
    for prefix in prefixes(tmp_path, "datatrove", dtype):
        with open(f"{prefix}.ds.index", "rb") as index, open(f"{prefix}.ds", "rb") as data:
            documents = get_data_reader(data, load_doc_ends(index), width)
            found += [np.frombuffer(ids, dtype).tolist() for ids in documents]
    wanted = with_end(trained("gpt2"), TEXTS)
    assert found == wanted

    options = {"filename_pattern": "**/*.ds", "token_size": width, "return_positions": True}
    window = DatatroveFolderDataset(str(tmp_path / "out/train"), 2047, **options)[0]
    assert window["input_ids"].tolist() == list(chain(*wanted))[:2048]
    assert window["positions"].tolist() == [n for ids in wanted for n in range(len(ids))][:2048]
