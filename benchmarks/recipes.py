"""What the recipes of "Choosing a split" promise, and how their splits scale in `tokenizers`.

    python -m benchmarks.recipes DATA [apertus|k-exaone|right-digits|nanochat|required|linear]...

A recipe trains at its own size on `prose` and one file of `code`, and is judged as transformers
loads it. `required` measures what `required_tokens` costs in compression.
"""

import json
import time
from functools import partial
from itertools import product
from pathlib import Path

import regex
from tokenizers import Regex, pre_tokenizers
from transformers import AutoTokenizer

import isotok
from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import print_table
from benchmarks.sampling import LOCAL, train
from isotok.config import load
from isotok.text.split_options import SplitOptions

CONFIGS = Path(__file__).parents[1] / "configs"
RECIPES = ("apertus", "k-exaone", "right-digits", "nanochat")
KINDS = {
    "Groups of three digits": r"^[0-9]{3}\Z",
    "Longer groups": r"\p{N}{4}",
    "Superwords": r"\p{L}\p{M}* \p{L}",
    "Superwords with punctuation": r"(?s)(?=.*\p{L}\p{M}* \p{L}).*[^\p{L}\p{M} \ufffd]",
    "Punctuation joined to a line break": r"[^\s\ufffd][\r\n]",
}
"""Kinds of tokens. U+FFFD stands for a part of a character."""
RUNS = ("1", "A", " ", " \n", "=", "a ", "中A")


def recipe(name: str, data: Path, scratch: Path) -> None:
    keys = load(CONFIGS / f"{name}.yaml").to_data() | {"output": "out"}
    own = {key: value for key, value in keys["corpus"][0].items() if key == "truncate"}
    keys["corpus"] = [
        own | {"path": str(data / "prose"), "group_by": "lang"},
        own | {"path": str(data / "code/part-00.jsonl"), "name": "code"},
    ]
    if "parity" in keys:
        translations = (path for path in data.glob("prose/help-*.jsonl") if path.stem != "help-hi")
        pages = (page for path in translations for page in list(records(path))[::10])
        text = write_records(scratch / "text.jsonl", pages)
        keys["parity"]["text"] = [{"path": str(text), "group_by": "lang"}]
    run, _ = train(scratch, keys)
    loaded = AutoTokenizer.from_pretrained(scratch / "out")
    tokens = loaded.backend_tokenizer.decode_batch([[id] for id in range(len(loaded))])
    counts = [sum(bool(regex.search(kind, token)) for token in tokens) for kind in KINDS.values()]
    row = [name, *(f"{count:,}" for count in (len(loaded), *counts)), f"{run.seconds:.1f} s"]
    print_table(["Recipe", "Tokens", *KINDS, "Time"], [row])


def required(data: Path, scratch: Path) -> None:
    texts = [row["text"] for row in records(data / "prose/kernel-docs.jsonl")]
    held_out, kept = texts[::20], [text for n, text in enumerate(texts) if n % 20]
    words = sorted({word for text in kept for word in regex.findall(r" [a-z]{6,12}\b", text)})
    lists = {"None": [], "Digits and spaces": [{"digits": 3}, {"spaces": 16}]}
    lists |= {f"{n:,} words": words[:: len(words) // n][:n] for n in (100, 1000)}

    def length(entries: list[object]) -> int:
        keys = {"split": {"digits": 3}, "required_tokens": entries, "run": LOCAL}
        tokenizer = isotok.train(keys, corpus=kept, vocab_size=32768)
        return sum(len(result.ids) for result in tokenizer.encode_batch(held_out))

    print_table(["Required", "Held-out tokens"], ((k, f"{length(v):,}") for k, v in lists.items()))


def linear(data: Path, scratch: Path) -> None:
    """For each run of characters, the slowest options, and their time on four times as much."""

    def seconds(options: SplitOptions, text: str) -> float:
        split = pre_tokenizers.Split(Regex(options.pattern), "isolated")
        start = time.process_time()
        split.pre_tokenize_str(text)
        return time.process_time() - start

    digits = [(1, "left"), ("all", "left"), *product((2, 3), ("left", "right"))]
    rest = (False, True), (False, True), ("any", "space"), ("joined", "apart"), (None, 16)
    every = [SplitOptions(*first, *others) for first, *others in product(digits, *rest)]

    def row(unit: str) -> list[str]:
        slowest = max(every, key=lambda options: seconds(options, unit * 10_000))
        times = (seconds(slowest, unit * repeats) for repeats in (250_000, 1_000_000))
        return [json.dumps(unit, ensure_ascii=False), *(f"{each:.2f} s" for each in times)]

    print_table(["Run of", "250,000", "1,000,000"], map(row, RUNS))


if __name__ == "__main__":
    parts = {name: partial(recipe, name) for name in RECIPES}
    run_parts(parts | {"required": required, "linear": linear})
