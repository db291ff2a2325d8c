"""Where tasks run: on threads, on an embedded Ray, or on a Ray cluster."""

from isotok.engine.blocks import BlockRef, Yields
from isotok.engine.executor import Executor
from isotok.engine.opening import open_executor, open_workers
from isotok.engine.shuffle import Partition, Shuffle

__all__ = [
    "BlockRef",
    "Executor",
    "Partition",
    "Shuffle",
    "Yields",
    "open_executor",
    "open_workers",
]
