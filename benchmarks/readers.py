"""What JSONL and Parquet cost beyond plain text: python -m benchmarks.readers DATA_DIR

Counting from either may take 1.2 times as long as counting the same text from a .txt file plus
pyarrow merely reading that file. Each of the three is a whole process, on every core.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import ISOTOK, in_turn, megabytes, print_table

TARGET = 1.2

_ROW_GROUP_ROWS = 1000
_LONGEST_LINE = 900_000

# As little as pyarrow can do and still see the text: one field, streamed, on its own threads.
_MERE_READS = {
    "JSONL": """
import sys, pyarrow as pa, pyarrow.json as pj
parse = pj.ParseOptions(pa.schema([("text", pa.string())]), unexpected_field_behavior="ignore")
for path in sys.argv[1:]:
    for batch in pj.open_json(path, parse_options=parse): pass
""",
    "Parquet": f"""
import sys, pyarrow.parquet as pq
for path in sys.argv[1:]:
    for batch in pq.ParquetFile(path).iter_batches({_ROW_GROUP_ROWS}, columns=["text"]): pass
""",
}


def rows(data: Path, name: str, scratch: Path) -> Iterator[list[str]]:
    def counting(corpus: Path) -> list[object]:
        return [*ISOTOK, "count", "--corpus", corpus, "--preset", "gpt2", "-o", counts]

    counts = scratch / "counts.parquet"
    parquet, jsonl = scratch / f"{name}-parquet", scratch / f"{name}-jsonl"
    convert(data / name, parquet, jsonl)
    commands = {"text": counting(data / f"{name}.txt")}
    for kind, ours, theirs in [("JSONL", data / name, jsonl), ("Parquet", parquet, parquet)]:
        commands[kind] = counting(ours)
        commands[f"read {kind}"] = [sys.executable, "-c", _MERE_READS[kind], *theirs.iterdir()]
    results = in_turn(commands, 5)
    plain = results["text"]
    yield [name, "Plain text", f"{plain.seconds:.2f} s", megabytes(plain.peak_bytes), "", "", ""]
    for kind in _MERE_READS:
        counted, read = results[kind], results[f"read {kind}"]
        ratio = counted.seconds / (plain.seconds + read.seconds)
        times = [f"{counted.seconds:.2f} s", megabytes(counted.peak_bytes), f"{read.seconds:.2f} s"]
        yield [name, kind, *times, f"{ratio:.2f}", "yes" if ratio <= TARGET else "NO"]


def convert(source: Path, parquet: Path, jsonl: Path) -> None:
    """pyarrow refuses a JSON line above 1 MB, so it gets a copy with such texts in several."""
    parquet.mkdir()
    jsonl.mkdir()
    for path in source.glob("*.jsonl"):
        records = []
        with path.open("rb") as lines, (jsonl / path.name).open("wb") as copy:
            for line in lines:
                records.append(record := json.loads(line))
                copy.writelines([line] if len(line) < _LONGEST_LINE else in_parts(record))
        table = pa.Table.from_pylist(records)
        pq.write_table(table, parquet / f"{path.stem}.parquet", row_group_size=_ROW_GROUP_ROWS)


def in_parts(record: dict[str, str]) -> Iterator[bytes]:
    text, step = record["text"], _LONGEST_LINE // 8
    for start in range(0, len(text), step):
        part = record | {"text": text[start : start + step]}
        yield json.dumps(part, ensure_ascii=False).encode() + b"\n"


def main(data: Path) -> None:
    header = ["Corpus", "Format", "Time to count", "Peak memory", "Time for pyarrow to read it"]
    header += ["Counting, over plain text plus pyarrow", f"At most {TARGET}"]
    with tempfile.TemporaryDirectory() as scratch:
        names = ("prose", "code")
        print_table(header, (row for name in names for row in rows(data, name, Path(scratch))))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
