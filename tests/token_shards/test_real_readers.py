"""The trainers' own readers open the shards, and give the ids of `tokenizers`."""

import json
import re
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import isotok
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained
from tests.token_shards.folders import documents_in, with_end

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


def test_the_default_output_goes_through_megatrons_blended_builder(mixture, tmp_path):
    """The second set has other documents at the same paths, so a stale cache would show."""
    from megatron.core.datasets.blended_megatron_dataset_builder import (
        BlendedMegatronDatasetBuilder,
    )
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig
    from megatron.core.datasets.utils import get_blend_from_list
    from torch.utils.data import DataLoader

    tokenizer, out = trained("gpt2"), tmp_path / "out"
    end = tokenizer.vocab["<|endoftext|>"]
    for holdout in (None, 0.2):
        keys = mixture | {"holdout": holdout}
        manifest = isotok.tokenize(
            tokenizer, None, out, format="megatron", config=keys, overwrite=True
        )
        blend = json.loads((out / "blend.json").read_text())
        config = GPTDatasetConfig(
            random_seed=1,
            sequence_length=32,
            blend_per_split=[get_blend_from_list(blend[key]) for key in ("train", "valid", "test")],
            tokenizer=SimpleNamespace(eod=end, vocab_size=len(tokenizer), unique_identifiers={}),
            reset_position_ids=False,
            reset_attention_mask=False,
            eod_mask_loss=False,
        )
        built = BlendedMegatronDatasetBuilder(GPTDataset, [2000, 16, 0], lambda: True, config)
        train, valid, test = built.build()
        assert (test, valid is None) == (None, holdout is None)
        weights = [shard["weight"] for shard in manifest["shards"] if shard["split"] == "train"]
        assert np.bincount(train.dataset_index) / len(train) == pytest.approx(weights, abs=0.01)
        for split, dataset in {"train": train, "validation": valid}.items():
            if dataset is not None:
                batch = next(iter(DataLoader(dataset, batch_size=min(len(dataset), 500))))
                assert batch["tokens"].shape[1] == 32
                assert_within(batch["tokens"].tolist(), documents_in(out, split=split), end)
        for part in train.datasets:
            assert part.document_index.max() == len(part.dataset) - 1


def test_the_default_output_goes_through_datatroves_folder_dataset(mixture, tmp_path):
    """The folders are opened as nanotron opens them: by the printed keys, with no subfolders."""
    from datatrove.utils.dataset import DatatroveFolderDataset
    from torch.utils.data import DataLoader

    (config := tmp_path / "mix.json").write_text(json.dumps(mixture))
    options = ["--config", config, "--format=datatrove", "-o", out := tmp_path / "out"]
    log = call("tokenize", folder_of("gpt2", tmp_path), *options).err
    keys = {key: json.loads(value) for key, value in re.findall(r"^  (\w+): (.*)", log, re.M)}
    assert len(keys["dataset_folder"]) == len(keys["dataset_weights"]) > 3
    for folder in keys["dataset_folder"]:
        first_line = next(Path(folder).glob("*.metadata")).read_text().splitlines()[0]
        name, width = first_line.split("|")
        assert name == keys["tokenizer_name_or_path"]
        dataset = DatatroveFolderDataset(folder, 15, "*.ds", False, int(width))
        batch = next(iter(DataLoader(dataset, batch_size=2)))["input_ids"]
        assert batch.shape == (2, 16)
        assert_within(batch.tolist(), documents_in(out), trained("gpt2").vocab["<|endoftext|>"])


@pytest.fixture
def mixture(tmp_path):
    """Balanced groups, a source of three documents, and a source of weight 0."""
    parts = {"web": corpora.records(300), "few": TEXTS[:3], "none": ["Not to be read"] * 9}
    web, few, none = (
        {"name": name, "path": str(corpora.write_jsonl(tmp_path / f"{name}.jsonl", rows))}
        for name, rows in parts.items()
    )
    groups = {"group_by": "lang", "balance": {"temperature": 2}}
    return {"corpus": [web | groups, few | {"weight": 5}, none | {"weight": 0}]}


def assert_within(rows, documents, end):
    """Each stretch of a row between two end tokens is a stretch of some document."""
    stored = "".join(map(chr, chain(*documents)))
    for row in rows:
        assert all(part in stored for part in "".join(map(chr, row)).split(chr(end)))
