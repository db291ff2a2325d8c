"""Ray Data datasets, on a real Ray."""

import pyarrow as pa
import pytest

import isotok
from tests.helpers import corpora

pytestmark = pytest.mark.cluster

RECORDS = corpora.records(60)


def manifest(data, folder, **keys):
    isotok.train(corpus={"data": data, "group_by": "lang"}, vocab_size=400, output=folder, **keys)
    return (folder / "manifest.json").read_bytes()


@pytest.fixture
def ray_data(shared_ray):
    import ray.data

    return ray.data


def test_a_dataset_trains_as_its_records_do(ray_data, tmp_path, monkeypatch):
    import ray

    table, local = pa.Table.from_pylist(RECORDS), {"executor": "local"}
    dataset = ray_data.from_arrow([table[:25], table[:0], table[25:]])
    expected = manifest(RECORDS, tmp_path, run=local)
    assert manifest(dataset, tmp_path, run=local) == expected
    assert manifest(ray_data.from_pandas(table.to_pandas()), tmp_path) == expected
    keys = {"deduplicate": True, "holdout": 0.2}
    assert manifest(dataset.union(dataset), tmp_path, **keys) == manifest(RECORDS, tmp_path, **keys)
    # Workers are other processes, so this stops only the driver from reading a table.
    monkeypatch.setattr(ray.data.block.BlockAccessor, "for_block", None)
    assert manifest(dataset, tmp_path) == expected


def test_a_dataset_is_refused_when_ray_is_not_connected(ray_data, tmp_path, monkeypatch):
    dataset = ray_data.from_arrow(pa.Table.from_pylist(RECORDS))
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    with pytest.raises(isotok.InputError, match="not connected to Ray"):
        manifest(dataset, tmp_path)
