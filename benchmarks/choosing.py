"""All the methods on the same held-out text, by language, and what each takes to train.

    python -m benchmarks.choosing DATA [words|fallback|superwords|time]...

One document of `prose` in twenty is held out. Tokens are counted by `tokenizers`.
"""

import json
import zlib
from collections import Counter
from pathlib import Path

from tokenizers import Tokenizer

import isotok
from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import ISOTOK, megabytes, print_table, typical, warm

Keys = dict[str, object]

LOCAL = {"executor": "local"}
UNIGRAM: Keys = {"preset": "multilingual", "model": "unigram"}
FEWEST: Keys = UNIGRAM | {"objective": "fewest_tokens"}
SUPERWORDS: Keys = {"superwords": {"after": 52000}}
LEAST_BYTES = 100_000
"""Languages with less held-out text share a row."""


def compare(data: Path, scratch: Path, size: int, methods: dict[str, Keys]) -> None:
    """The tokens of the first method, and how far each of the others is from it."""
    rows = list(records(*sorted(data.glob("prose/*.jsonl"))))
    sizes, held_out = Counter[str](), []
    for row in filter(is_held_out, rows):
        sizes[row["lang"]] += len(row["text"].encode())
        held_out.append(row)
    group = {name: name if n >= LEAST_BYTES else "others" for name, n in sizes.most_common()}
    kept = (
        row | {"lang": group.get(row["lang"], "others")} for row in rows if not is_held_out(row)
    )
    source = {"path": str(write_records(scratch / "train.jsonl", kept))}

    def tokens(keys: Keys) -> Counter[str]:
        corpus = [source | ({"group_by": "lang"} if {"parity", "balance"} & set(keys) else {})]
        isotok.train(keys, corpus=corpus, vocab_size=size, run=LOCAL, output=scratch / "out")
        tokenizer = Tokenizer.from_file(str(scratch / "out/tokenizer.json"))
        texts, counts = [row["text"] for row in held_out], Counter[str]()
        for row, ids in zip(held_out, tokenizer.encode_batch_fast(texts), strict=True):
            counts.update({"All": len(ids), group[row["lang"]]: len(ids)})
        return counts

    first, *others = map(tokens, methods.values())
    table = (
        [name, f"{first[name]:,}", *(f"{each[name] / first[name] - 1:+.2%}" for each in others)]
        for name in dict.fromkeys(["All", *group.values()])
    )
    print_table(["Language", *methods], table)


def is_held_out(row: dict[str, str]) -> bool:
    return zlib.crc32(row["text"].encode()) % 20 == 0


def words(data: Path, scratch: Path) -> None:
    methods: dict[str, Keys] = {
        "BPE": {},
        "Unigram": UNIGRAM,
        "Fewest tokens": FEWEST,
        "Character boundaries": {"character_boundaries": True},
        "Balance": {"balance": {"temperature": 2}},
        "Parity": {"parity": {"after": 0}},
    }
    compare(data, scratch, 32768, methods)


def fallback(data: Path, scratch: Path) -> None:
    preset: Keys = {"preset": "llama2"}
    compare(data, scratch, 32768, {"BPE": preset, "Fewest tokens": FEWEST | preset})


def superwords(data: Path, scratch: Path) -> None:
    methods = {"BPE": {}, "Superwords": SUPERWORDS, "Superwords, fewest": SUPERWORDS | FEWEST}
    compare(data, scratch, 65536, methods)


def time(data: Path, scratch: Path) -> None:
    methods: dict[str, Keys] = {
        "BPE, 65,536 tokens": {},
        "BPE, 32,768, 65,536 and 131,072 tokens in one run": {"vocab_size": [32768, 65536, 131072]},
        "Superwords, 65,536 tokens with `after: 52000`": SUPERWORDS,
        "Fewest tokens, 32,768 tokens": FEWEST | {"vocab_size": 32768},
    }
    common = {"corpus": str(warm(data / "prose.txt")), "vocab_size": 65536, "run": LOCAL}
    rows = []
    for name, keys in methods.items():
        (scratch / "config.yaml").write_text(json.dumps(common | keys | {"output": str(len(rows))}))
        run = typical([*ISOTOK, "train", scratch / "config.yaml"])
        rows.append([name, f"{run.seconds:.1f} s", megabytes(run.peak_bytes)])
    print_table(["Method", "Time", "Peak memory"], rows)


PARTS = {part.__name__: part for part in (words, fallback, superwords, time)}

if __name__ == "__main__":
    run_parts(PARTS)
