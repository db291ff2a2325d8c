"""What each of the newer methods gains, on documents that training did not see.

    python -m benchmarks.methods DATA [extend|parity|boundaries]...

One page in ten is held out, in every language alike. Tokens are counted by `tokenizers`.
"""

import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import regex
from tokenizers import Tokenizer

from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import ISOTOK, Measurement, megabytes, print_table, typical
from isotok.common.byte_level import unspell
from isotok.models.bpe.rules import keeps_characters_apart

HELD_OUT, PARALLEL = 0, 1


def tenth(row: dict[str, str]) -> int:
    return zlib.crc32(row["page"].encode()) % 10


def prose(data: Path, scratch: Path) -> tuple[str, list[dict[str, str]]]:
    """A file to train on, and the documents that it leaves out."""
    paths = sorted(data.glob("prose/*.jsonl"))
    kept = (row for row in records(*paths) if tenth(row) != HELD_OUT)
    held_out = [row for row in records(*paths) if tenth(row) == HELD_OUT]
    return str(write_records(scratch / "train.jsonl", kept)), held_out


def train(scratch: Path, runs: int = 1, **config: object) -> tuple[Tokenizer, Measurement]:
    (scratch / "config.yaml").write_text(json.dumps(config | {"output": "out"}))
    measurement = typical([*ISOTOK, "train", scratch / "config.yaml"], runs)
    return Tokenizer.from_file(str(scratch / "out/tokenizer.json")), measurement


def length(tokenizer: Tokenizer, texts: Iterable[str]) -> int:
    return sum(map(len, tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)))


def is_in(script: str, line: str) -> bool:
    letters = "".join(regex.findall(r"\p{L}", line))
    return len(regex.findall(rf"\p{{{script}}}", letters)) >= 0.9 * len(letters) > 0


def extend(data: Path, scratch: Path) -> None:
    corpus, held_out = prose(data, scratch)
    keys = {"base": "openai-community/gpt2", "add": 2000, "scripts": "Devanagari", "split": "marks"}
    old, (new, _) = (
        Tokenizer.from_pretrained(keys["base"]),
        train(scratch, corpus=corpus, extend=keys),
    )

    hindi = (line for row in held_out if row["lang"] == "hi" for line in row["text"].splitlines())
    lines = [line for line in hindi if is_in("Devanagari", line)]
    plain = [row["text"] for row in held_out if row["text"].isascii()]
    changed = sum(old.encode(text).ids != new.encode(text).ids for text in plain)
    rows = [
        ("Tokens added", f"{new.get_vocab_size() - old.get_vocab_size():,}"),
        (f"Tokens in {len(lines):,} Devanagari lines, before", f"{length(old, lines):,}"),
        ("The same, after", f"{length(new, lines):,}"),
        (f"ASCII documents whose ids changed, of {len(plain):,}", changed),
    ]
    print_table(("extend", ""), rows)


def parity(data: Path, scratch: Path) -> None:
    pages = [row for row in records(*data.glob("prose/help-*.jsonl")) if row["lang"] != "hi"]
    write_records(scratch / "train.jsonl", (row for row in pages if tenth(row) > PARALLEL))
    write_records(scratch / "parallel.jsonl", (row for row in pages if tenth(row) == PARALLEL))
    held_out = defaultdict(list)
    for row in pages:
        if tenth(row) == HELD_OUT:
            held_out[row["lang"]].append(row["text"])

    corpus, text = (
        [{"path": f"{name}.jsonl", "group_by": "lang"}] for name in ("train", "parallel")
    )
    results = {
        "isotok, plain BPE": train(scratch, 3, corpus=corpus, vocab_size=32768),
        "isotok with `parity`": train(
            scratch, 3, corpus=corpus, vocab_size=32768, parity={"text": text}
        ),
    }
    peer = typical([sys.executable, "-m", "benchmarks.parity_peer", scratch])
    results["tokenizers ParityBpeTrainer"] = Tokenizer.from_file(str(scratch / "peer.json")), peer
    rows = []
    for name, (tokenizer, run) in results.items():
        costs = [length(tokenizer, texts) for texts in held_out.values()]
        spread = f"{max(costs) / min(costs):.3f}"
        rows.append(
            (name, spread, f"{sum(costs):,}", f"{run.seconds:.1f} s", megabytes(run.peak_bytes))
        )
    print_table(
        ("Trainer", "Costliest language over cheapest", "Held-out tokens", "Time", "Peak memory"),
        rows,
    )


def boundaries(data: Path, scratch: Path) -> None:
    corpus, held_out = prose(data, scratch)
    rows = []
    for is_on in (False, True):
        tokenizer, _ = train(scratch, corpus=corpus, vocab_size=32768, character_boundaries=is_on)
        raw = filter(None, map(unspell, tokenizer.get_vocab()))
        straddling = sum(not keeps_characters_apart(token) for token in raw)
        tokens = length(tokenizer, (row["text"] for row in held_out))
        rows.append((json.dumps(is_on), straddling, f"{tokens:,}"))
    print_table(("character_boundaries", "Tokens that straddle", "Tokens in held-out text"), rows)


METHODS = {method.__name__: method for method in (extend, parity, boundaries)}

if __name__ == "__main__":
    run_parts(METHODS)
