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
import pyarrow.json
import pyarrow.parquet as pq

from benchmarks.measure import ISOTOK, megabytes, print_table, typical

TARGET = 1.2

_ROW_GROUP_ROWS = 1000
_JSON_BLOCK = 16 << 20

# As little as pyarrow can do and still see the text: one field, streamed, on its own threads.
_MERE_READS = {
    "JSONL": f"""
import sys, pyarrow as pa, pyarrow.json as pj
parse = pj.ParseOptions(pa.schema([("text", pa.string())]), unexpected_field_behavior="ignore")
for path in sys.argv[1:]:
    for batch in pj.open_json(path, pj.ReadOptions(block_size={_JSON_BLOCK}), parse): pass
""",
    "Parquet": f"""
import sys, pyarrow.parquet as pq
for path in sys.argv[1:]:
    for batch in pq.ParquetFile(path).iter_batches({_ROW_GROUP_ROWS}, columns=["text"]): pass
""",
}


def rows(data: Path, name: str, scratch: Path) -> Iterator[list[str]]:
    def counting(corpus: Path) -> list[object]:
        config = {"corpus": str(corpus), "preset": "gpt2", "vocab_size": 32768}
        (scratch / "config.yaml").write_text(json.dumps(config))
        return [*ISOTOK, "count", scratch / "config.yaml", "-o", scratch / "counts.parquet"]

    folders = {"JSONL": data / name, "Parquet": as_parquet(data / name, scratch / name)}
    plain = typical(counting(data / f"{name}.txt"))
    yield [name, "text", f"{plain.seconds:.2f} s", megabytes(plain.peak_bytes), "", "", ""]
    for kind, folder in folders.items():
        counted = typical(counting(folder))
        read = typical([sys.executable, "-c", _MERE_READS[kind], *sorted(folder.iterdir())])
        ratio = counted.seconds / (plain.seconds + read.seconds)
        times = [f"{counted.seconds:.2f} s", megabytes(counted.peak_bytes), f"{read.seconds:.2f} s"]
        yield [name, kind, *times, f"{ratio:.2f}", "yes" if ratio <= TARGET else "NO"]


def as_parquet(source: Path, folder: Path) -> Path:
    folder.mkdir()
    for path in source.glob("*.jsonl"):
        table = pa.json.read_json(path, pa.json.ReadOptions(block_size=_JSON_BLOCK))
        pq.write_table(table, folder / f"{path.stem}.parquet", row_group_size=_ROW_GROUP_ROWS)
    return folder


def main(data: Path) -> None:
    header = ["Corpus", "Format", "isotok count", "Peak memory", "pyarrow's read"]
    header += ["Count / (text + read)", f"At most {TARGET}"]
    with tempfile.TemporaryDirectory() as scratch:
        names = sorted(path.stem for path in data.glob("*.txt"))
        print_table(header, (row for name in names for row in rows(data, name, Path(scratch))))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
