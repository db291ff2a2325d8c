import pytest
from pydantic import ValidationError

from isotok.config.run import Run


@pytest.mark.parametrize(
    ("written", "size"),
    [
        (4096, 4096),
        ("4_096", 4096),
        ("12 B", 12),
        ("4KB", 4000),
        ("4kb", 4000),
        ("64MB", 64 * 10**6),
        ("64MiB", 64 * 2**20),
        ("1.5 GiB", 3 * 2**29),
        ("0.1TB", 10**11),
    ],
)
def test_sizes(written, size):
    run = Run(memory=written, shard_size=written)
    assert (run.memory, run.shard_size) == (size, size)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"memory": "8G"}, r"8GB \(decimal\) or 8GiB \(binary\)"),
        ({"memory": "lots"}, "not a size"),
        ({"memory": True}, "not a size"),
        ({"memory": -1}, "not a size"),
        ({"memory": "1,5GB"}, "not a size"),
        ({"shard_size": 0}, "at least one byte"),
        ({"workers": 0}, "greater than or equal to 1"),
        ({"executor": "local", "address": "head:6379"}, "Remove one"),
        ({"address": "http://head:8265"}, "isotok submit"),
    ],
)
def test_refusals(keys, advice):
    with pytest.raises(ValidationError, match=advice):
        Run(**keys)
