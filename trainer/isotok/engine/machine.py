"""The cores and memory that this process may use."""

import math
import os
from pathlib import Path

# Python, NumPy, pyarrow and the readers' buffers, before any word is counted.
_OVERHEAD = 160_000_000


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _control_group("cpu.max")
    return min(count or 1, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else count or 1


def total_memory() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = _control_group("memory.max") + _control_group("memory/memory.limit_in_bytes")
    return min([physical, *limits])


def usable_memory(budget: int | None) -> int:
    """What is left for words and models, out of `run.memory` or else the whole machine."""
    total = budget or total_memory()
    return max(total - _OVERHEAD, total // 2)


def _control_group(name: str) -> list[int]:
    """The numbers in a container's limit, where the word "max" stands for none."""
    try:
        return [int(field) for field in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):
        return []
