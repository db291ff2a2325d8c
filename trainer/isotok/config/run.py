"""The `run` section: where and with what a job runs. Nothing here changes the result."""

import re
from decimal import Decimal
from typing import Annotated, Literal

from isotok.common.validation import before, limits
from isotok.config.field_types import Whole, in_json_schema
from isotok.config.section import Section

_SIZE = re.compile(r"(\d[\d_]{0,24}(?:\.\d{1,9})?) ?(?:([kmgtp])(i?))?(b?)", re.I | re.ASCII)


def parse_size(value: object) -> int:
    """Read a number of bytes, such as 1000, "64MB" (decimal) or "1.5 GiB" (binary)."""
    match = _SIZE.fullmatch(str(value).strip())
    if match is None:
        raise ValueError(f"{value!r} is not a size. Write it like 64MB, 1.5GiB or 1000000")
    number, prefix, binary, suffix = match.groups("")
    if prefix and not binary and not suffix:
        unit = number + prefix.upper()
        raise ValueError(f"{value} is ambiguous. Write {unit}B (decimal) or {unit}iB (binary)")
    power = "kmgtp".index(prefix.lower()) + 1 if prefix else 0
    size = int(Decimal(number) * (1024 if binary else 1000) ** power)
    if size < 1:
        raise ValueError("a size must be at least one byte")
    return size


def _parse_shard_size(value: object) -> object:
    return value if value == "auto" else parse_size(value)


_SIZE_SCHEMA = in_json_schema({"type": ["integer", "string"], "examples": ["64MB", "1.5GiB"]})
ByteSize = Annotated[int, before(parse_size), _SIZE_SCHEMA]
_ShardSize = Annotated[int | Literal["auto"], before(_parse_shard_size), _SIZE_SCHEMA]
_LearnShards = Annotated[int, limits(ge=1, le=4096), Whole] | Literal["auto"]


class Run(Section):
    """Where and with what a job runs. Nothing here changes the result."""

    executor: Literal["auto", "local", "ray"] = "auto"
    """Threads (`local`) or Ray tasks. `auto` takes Ray on a cluster, and threads otherwise."""
    address: Annotated[str, limits(min_length=1)] | None = None
    """A running Ray cluster, as HOST:PORT or `auto`. With none, `ray` starts an embedded one."""
    workers: Annotated[int, limits(ge=1, le=100_000), Whole] | None = None
    """How many tasks run at once. By default, one for each core."""
    shard_size: _ShardSize = "auto"
    """The bytes of input in one unit of work."""
    learn_shards: _LearnShards = "auto"
    """How many table shards hold BPE's word table, in this process or on Ray's nodes."""
    memory: ByteSize | None = None
    """The memory budget for each machine, apart from Ray's own processes."""
    work_dir: Annotated[str, limits(min_length=1, coerce_numbers_to_str=True)] | None = None
    """A folder or bucket for checkpoints and cached counts."""
    holdout_file: Annotated[str, limits(min_length=1)] | None = None
    """A .jsonl file that receives the documents that `holdout` sets aside."""

    def _check(self) -> None:
        if self.address is None:
            return
        if self.executor == "local":
            raise ValueError("`executor: local` does not use `address`. Remove one of the two")
        if "://" in self.address:
            raise ValueError(
                "`address` is the HOST:PORT of the head node (port 6379 by default), or `auto`. "
                "To reach a cluster by URL, use `isotok submit --address`"
            )
