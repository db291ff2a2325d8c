"""Ray Data datasets as sources. Their tables stay on the cluster until a task reads them.

Ray is imported only where needed, to keep start-up fast.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from isotok.common.frozen import frozen_value
from isotok.config.sources import Source
from isotok.errors import InputError


def with_ray_datasets(sources: Sequence[Source]) -> list[Source]:
    """Wrap each Ray Data dataset so that `corpus`, which does not know Ray, can read it."""
    return [_wrapped(source) for source in sources]


def _wrapped(source: Source) -> Source:
    ray_data = sys.modules.get("ray.data")
    if ray_data is None or not isinstance(source.data, ray_data.Dataset):
        return source
    import ray

    # Running the dataset would otherwise start a Ray of its own, with none of our settings.
    if not ray.is_initialized():
        raise InputError(
            "The corpus is a Ray Data dataset, but this process is not connected to Ray. "
            "Connect to the cluster, make the dataset there, and stay connected while isotok runs."
        )
    return source.replace(data=_RayDataset(source.data))


@frozen_value
class _RayDataset:
    dataset: Any

    def remote_tables(self) -> Iterator[tuple[Callable[[], Any], int, int]]:
        """Stream the dataset. For each table, yield a function to fetch it, its bytes and rows."""
        for bundle in self.dataset.iter_internal_ref_bundles():
            for reference, metadata in zip(bundle.block_refs, bundle.metadata, strict=True):
                if metadata.num_rows:  # An empty table may have no columns either.
                    yield partial(_fetch, reference), metadata.size_bytes, metadata.num_rows


def _fetch(reference: Any) -> Any:
    import ray
    from ray.data.block import BlockAccessor

    return BlockAccessor.for_block(ray.get(reference)).to_arrow()
