"""What each way of storing a corpus costs: python -m benchmarks.readers DATA [PART]...

formats   Counting from JSONL or Parquet may take 1.2 times as long as counting the same text from
          a .txt file plus pyarrow merely reading that file.
zstd      Training on `code` as .jsonl.zst files, against the latest release.
one-file  The same on `code` as one .jsonl.zst, and on `prose` as one .txt.gz and one .txt.zst.

Each run is a whole process, on every core. The compressed files are made once, in DATA/compressed.
"""

import gzip
import json
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import ISOTOK, in_turn, megabytes, print_table
from tests.release import builds

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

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


def compressed(sources: Iterable[Path], path: Path) -> Path:
    """The sources end to end, as the `gzip` or `zstd` command would compress them by default."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{path.name}")
        checksum = {zstd.CompressionParameter.checksum_flag: 1}
        with (
            gzip.open(unfinished, "wb", 6)
            if path.suffix == ".gz"
            else zstd.open(unfinished, "wb", options=checksum)
        ) as output:
            for source in sources:
                with source.open("rb") as text:
                    shutil.copyfileobj(text, output)
        unfinished.rename(path)
    return path


def race(corpus: Path, release: Path) -> list[str]:
    # As text, since `in_turn` takes each Path for input to be read beforehand.
    pythons = {"release": str(release), "checkout": sys.executable}
    train = ("-m", "isotok", "train", "--corpus", corpus, "--preset", "gpt2", "--vocab-size", 32768)
    with tempfile.TemporaryDirectory() as scratch:
        commands = {side: (pythons[side], *train, "-o", Path(scratch, side)) for side in pythons}
        old, new = in_turn(commands).values()
        if len({Path(scratch, side, "tokenizer.json").read_bytes() for side in pythons}) > 1:
            sys.exit(f"tokenizer.json differs from the release's, for {corpus}.")
    return [
        corpus.name,
        *(f"{run.seconds:.2f} s" for run in (new, old)),
        f"{old.seconds / new.seconds:.2f}x as fast",
        *(f"{run.cpu_seconds / run.seconds:.2f}" for run in (new, old)),
        *(megabytes(run.peak_bytes) for run in (new, old)),
    ]


def race_the_release(corpora: Iterable[Path]) -> None:
    *_, version = builds.RELEASES
    release, then = builds.interpreter(version), f"In {version}"
    header = ["Corpus", "Time", then, "Ratio", "CPU time over wall time", then, "Peak memory", then]
    print_table(header, (race(corpus, release) for corpus in corpora))


def many_files(data: Path) -> None:
    folder = data / "compressed" / "code"
    for path in (data / "code").glob("*.jsonl"):
        compressed([path], folder / f"{path.name}.zst")
    race_the_release([folder])


def one_file(data: Path) -> None:
    code, prose = sorted((data / "code").glob("*.jsonl")), [data / "prose.txt"]
    files = {"code.jsonl.zst": code, "prose.txt.gz": prose, "prose.txt.zst": prose}
    race_the_release(compressed(files[name], data / "compressed" / name) for name in files)


def formats(data: Path) -> None:
    header = ["Corpus", "Format", "Time to count", "Peak memory", "Time for pyarrow to read it"]
    header += ["Counting, over plain text plus pyarrow", f"At most {TARGET}"]
    with tempfile.TemporaryDirectory() as scratch:
        names = ("prose", "code")
        print_table(header, (row for name in names for row in rows(data, name, Path(scratch))))


PARTS = {"formats": formats, "zstd": many_files, "one-file": one_file}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]).resolve())
