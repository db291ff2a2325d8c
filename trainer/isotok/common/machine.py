"""The cores and memory that this process may use."""

import math
import os
import resource
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

# Python, NumPy, pyarrow and the buffers of two readers, before any word is counted.
_OVERHEAD = 160_000_000
_LEARNING_OVERHEAD = 100_000_000  # The readers are gone by then.
_SMALLEST_SHARE = 64_000_000  # Below this, a task's reader would outweigh its words.

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # From malloc.h.
_PROCESS = Path("/proc/self")


def cores() -> int:
    """The cores that this process may use, within its CPU affinity and its cgroup's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (
        _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for group in _control_groups("cpu")
    )
    return min([count or 1, *(math.ceil(quota / period) for quota, period in filter(None, quotas))])


def threads(workers: int | None) -> int:
    """The threads for a loop in this process: `run.workers`, but no more than the cores.

    `run.workers` may be far higher, since it can count the workers of a whole cluster.
    """
    return min(workers or cores(), cores())


def total_memory() -> int:
    """The bytes of memory that this machine has, within the limits of its cgroup and `ulimit`."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for group in _control_groups("memory"):
        limits += _numbers(group, "memory.max") + _numbers(group, "memory.limit_in_bytes")
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        # These limits count addresses. Libraries, stacks and heaps reserve many that stay unused.
        if (addresses := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(addresses // 2)
    return min(limits)


def usable_memory(budget: int | None) -> int:
    """The bytes left for words and models, out of `run.memory` or else out of all memory."""
    total = budget or total_memory()
    return max(total - _OVERHEAD, total // 2)


def budget_for(usable: float) -> float:
    """The least `run.memory` for which `usable_memory` gives this many bytes."""
    return min(usable + _OVERHEAD, 2 * usable)


def learning_memory(budget: int | None) -> int:
    """Like `usable_memory`, for the time when no text is read."""
    total = budget or total_memory()
    return max(total - _LEARNING_OVERHEAD, total // 2)


def budget_to_learn(needed: float) -> float:
    """The least `run.memory` for which `learning_memory` gives this many bytes."""
    return min(needed + _LEARNING_OVERHEAD, 2 * needed)


def tasks_that_fit(workers: int, budget: int | None) -> int:
    """How many tasks may run at once on this machine."""
    return min(workers, max(usable_memory(budget) // _SMALLEST_SHARE, 2))


def release_freed_memory() -> None:
    """Return to the system the freed memory that glibc keeps for reuse.

    The native tables map new pages, so they could not reuse that memory.
    """
    _call_glibc("malloc_trim", 0)


def reuse_freed_memory() -> None:
    """Have glibc keep a few megabytes of freed memory for each thread, for the rest of the process.

    By default it gives the memory of each small table back, and the next table faults it in again.
    """
    for parameter, value in ((_M_TRIM_THRESHOLD, 8), (_M_MMAP_THRESHOLD, 4), (_M_TOP_PAD, 2)):
        _call_glibc("mallopt", parameter, value << 20)


def _call_glibc(name: str, *arguments: int) -> None:
    """Call a function of the C library, if the library has it."""
    with suppress(ImportError, AttributeError):  # Python can be built without ctypes.
        import ctypes

        getattr(ctypes.CDLL(None), name)(*arguments)


def _control_groups(controller: str) -> list[Path]:
    """The folders of this process's cgroup and of its ancestors. The limits of all apply."""
    try:
        groups, mounts = (os.fsdecode((_PROCESS / n).read_bytes()) for n in ("cgroup", "mountinfo"))
    except OSError:
        return []
    return _folders_of(groups, mounts, controller)


@lru_cache(maxsize=2)
def _folders_of(groups: str, mounts: str, controller: str) -> list[Path]:
    # Version 1 has a tree for each controller. Version 2 has one, with no controller named.
    own = {
        name: PurePosixPath(path)
        for _, names, path in (line.split(":", 2) for line in groups.splitlines())
        for name in names.split(",")
    }
    folders: list[Path] = []
    for fields in (line.split(" ") for line in mounts.splitlines()):
        root, folder, kind, options = *fields[3:5], fields[-3], fields[-1].split(",")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options):
            path = own.get("" if kind == "cgroup2" else controller)
            # A container's mount may show only a part of the tree.
            if path and path.is_relative_to(root):
                inside = path.relative_to(root)
                folders += (Path(folder, each) for each in (inside, *inside.parents))
    return folders


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in a cgroup's files, or none if the files set no limit ("max" or -1)."""
    try:
        numbers = [int(field) for name in names for field in (group / name).read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []
