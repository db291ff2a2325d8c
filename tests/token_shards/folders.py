"""Reads folders of token shards back by the published layouts, and says what they should hold."""

import json
import struct
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import tokenizers


def expected(tokenizer, texts, template=False, parse_special=False):
    """The ids that `tokenizers` gives each text."""
    peer = tokenizers.Tokenizer.from_str(tokenizer.files["tokenizer.json"].decode())
    peer.encode_special_tokens = not parse_special
    return [found.ids for found in peer.encode_batch(texts, add_special_tokens=template)]


def with_end(tokenizer, texts):
    end = tokenizer.vocab[tokenizer.roles["eos"]]
    return [ids + [end] * (ids[-1] != end) for ids in expected(tokenizer, texts, template=True)]


def manifest_of(folder):
    return json.loads(Path(folder, "manifest.json").read_bytes())


def result_in(folder):
    """All the files that must be the same on every run."""
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return result_of({name: path.read_bytes() for name, path in paths.items()}, folder)


def result_of(files, folder):
    """`blend.json` holds the set's own path, which is taken out."""
    return {
        name: data.replace(str(folder).encode(), b"") if name == "blend.json" else data
        for name, data in files.items()
        if name != "run.json" and not name.startswith(".")
    }


def times_written(folder, pattern="*.bin"):
    """When each shard's file was written. Moving it into place does not change that."""
    paths = (path for split in ("train", "validation") for path in (folder / split).rglob(pattern))
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in paths}


def documents_in(folder, **wanted):
    """Each document's ids with its separators, from the shards whose entries are as `wanted`."""
    manifest = manifest_of(folder)
    documents = []
    for shard in manifest["shards"]:
        if all(shard[key] == value for key, value in wanted.items()):
            own = _READERS[manifest["shard_format"]](f"{folder}/{shard['prefix']}", manifest)
            assert (len(own), sum(map(len, own))) == (shard["documents"], shard["tokens"])
            documents += own
    return documents


def _between(ids, bounds):
    assert bounds[-1] == len(ids)
    return [ids[start:stop].tolist() for start, stop in pairwise(bounds)]


def _megatron(prefix, manifest):
    index = Path(f"{prefix}.idx").read_bytes()
    magic, version, code, count, bounds = struct.unpack_from("<9sQBQQ", index)
    assert (magic, version, len(index)) == (b"MMIDIDX\0\0", 1, 34 + 12 * count + 8 * bounds)
    ids = np.fromfile(f"{prefix}.bin", {8: "<u2", 4: "<i4"}[code])
    lengths = np.frombuffer(index, "<i4", count, 34)
    starts = np.frombuffer(index, "<i8", count, 34 + 4 * count) // ids.itemsize
    first = np.frombuffer(index, "<i8", bounds, 34 + 12 * count)
    assert lengths.tolist() == np.diff([*starts, len(ids)]).tolist()
    return _between(ids, np.append(starts, len(ids))[first])


def _datatrove(prefix, manifest):
    head, count, _ = Path(f"{prefix}.ds.metadata").read_text().split("\n")
    name, width = head.split("|")
    ids = np.fromfile(f"{prefix}.ds", f"<u{width}")
    assert (name, int(count)) == (manifest["tokenizer"]["name"], len(ids))
    return _between(ids, [0, *np.fromfile(f"{prefix}.ds.index", "<u8").tolist()])


def _llmc(prefix, manifest):
    magic, version, count, *rest = np.fromfile(f"{prefix}.bin", "<i4", 256).tolist()
    dtype = {(20240520, 1): "<u2", (20240801, 7): "<u4"}[magic, version]
    ids = np.fromfile(f"{prefix}.bin", dtype, offset=1024)
    assert not any(rest)
    assert ids[0] == manifest["ids_before"][0]
    return _between(ids, [*np.flatnonzero(ids == ids[0]), count])


def _parquet(prefix, manifest):
    rows = pq.read_table(f"{prefix}.parquet").to_pylist()
    documents = groupby(rows, lambda row: row["document"])
    return [[id for row in own for id in row["input_ids"]] for _, own in documents]


_READERS = {"megatron": _megatron, "datatrove": _datatrove, "llmc": _llmc, "parquet": _parquet}
