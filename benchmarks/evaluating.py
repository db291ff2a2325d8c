"""The speed of `eval`, and what parity does to a mixture of many languages.

    python -m benchmarks.evaluating DATA [speed|bulk|line_ends|ratios]...

`speed` and `ratios` hold out one document in twenty of `prose`.
"""

import json
import sys
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import isotok
from benchmarks.arguments import run_parts
from benchmarks.corpora import records, write_records
from benchmarks.measure import in_turn, print_table
from isotok.evaluate import evaluate
from isotok.evaluate.figures import figure
from tests.release import builds

OTHERS = ("bert", "t5", "llama2")
TEXTS = {"prose": "prose/handbook.jsonl", "code": "code/part-00.jsonl"}
BULK = [("multilingual", "code"), *((p, "prose") for p in ("multilingual", "qwen2", *OTHERS))]
BOOSTS = {"km": 2.0, "el": 1.6, "ru": 1.4}


def split(data: Path, scratch: Path) -> tuple[Path, Path]:
    """The files to train on and to measure on."""

    def part(held_out: bool) -> Iterator[dict[str, str]]:
        rows = records(*sorted(data.glob("prose/*.jsonl")))
        return (row for row in rows if (zlib.crc32(row["text"].encode()) % 20 == 0) == held_out)

    seen, unseen = scratch / "seen.jsonl", scratch / "unseen.jsonl"
    return write_records(seen, part(False)), write_records(unseen, part(True))


def speed(data: Path, scratch: Path) -> None:
    seen, unseen = split(data, scratch)
    isotok.train(corpus=seen, vocab_size=65536, output=scratch / "default")
    for preset in OTHERS:
        isotok.train(corpus=unseen, preset=preset, vocab_size=32768, output=scratch / preset)
    *_, version = builds.RELEASES
    pythons = {"release": str(builds.interpreter(version)), "checkout": sys.executable}
    rows = []
    for other in OTHERS:
        arguments = ("eval", scratch / "default", scratch / other, "--data", unseen)
        arguments += ("--group-by", "lang", "--html", scratch / "report.html")
        commands = {side: (python, "-m", "isotok", *arguments) for side, python in pythons.items()}
        old, new = (run.seconds for run in in_turn(commands).values())
        rows.append((other, f"{old:.1f} s", f"{new:.1f} s", f"{old / new:.1f}"))
    print_table(("Beside the default preset", f"Time in {version}", "Time", "Times as fast"), rows)


def bulk(data: Path, scratch: Path) -> None:
    """The time of `eval` on enough text that start-up does not hide the cost of its figures."""
    *_, version = builds.RELEASES
    pythons = {"release": str(builds.interpreter(version)), "checkout": sys.executable}
    rows = []
    for preset, text in BULK:
        path, output = data / TEXTS[text], scratch / f"{preset}-{text}"
        corpus = {"path": path, "sample": 0.3}
        isotok.train(corpus=corpus, preset=preset, vocab_size=8192, output=output)
        arguments = ("-m", "isotok", "eval", output, "--data", path)
        commands = {side: (python, *arguments) for side, python in pythons.items()}
        old, new = (run.seconds for run in in_turn(commands).values())
        rows.append((preset, text, f"{old:.2f} s", f"{new:.2f} s", f"{new / old:.2f}"))
    print_table(("Preset", "Text", f"Time in {version}", "Time", "Ratio"), rows)


def line_ends(data: Path, scratch: Path) -> None:
    vary = {"split.newlines": ["joined", "apart"]}
    keys = {"corpus": data / TEXTS["code"], "vocab_size": 32768, "holdout": 0.05}
    rows = [
        (one.name, figure(one.total, "broken_line_ends"), figure(one.total, "change"))
        for one in isotok.sweep(keys, vary, output=scratch / "sweep").tokenizers
    ]
    print_table(("Split", "Broken line ends in code", "Change in tokens"), rows)


def ratios(data: Path, scratch: Path) -> None:
    seen, unseen = split(data, scratch)
    code = {"path": data / "code/part-00.jsonl", "name": "code", "max_bytes": "20MB"}
    corpus = [{"path": seen, "group_by": "lang"}, code]
    text = [corpus[0] | {"path": unseen}, code | {"path": data / "code/part-01.jsonl"}]
    text[1]["max_bytes"] = "1MB"

    def train(name: str, **keys: Any) -> str:
        with warnings.catch_warnings(action="ignore"):
            isotok.train(corpus=corpus, vocab_size=65536, output=scratch / name, **keys)
        return str(scratch / name)

    plain = train("plain")
    reached = evaluate(plain, corpus).tokenizers[0].groups
    measured = {name: round(group.bytes_per_token or 1, 2) for name, group in reached.items()}
    raised = {name: round(r * (1.1 if name in BOOSTS else 1), 2) for name, r in measured.items()}
    recipes = {
        "ratios": {"ratios": BOOSTS},
        "max_share": {"ratios": BOOSTS, "max_share": 0.1},
        "measured": {"ratios": raised},
        "after": {"ratios": dict.fromkeys(BOOSTS, 10), "max_share": 0.34, "after": 55000},
    }
    folders = [train(name, parity=parity) for name, parity in recipes.items()]
    _, *found = evaluate([plain, *folders], text, baseline=plain).tokenizers
    rows = []
    for name, one in zip(recipes, found, strict=True):
        merges = json.loads(Path(one.name, "run.json").read_text())["parity_merges"]
        most = ", ".join(f"{g} {merges[g]:,}" for g in sorted(merges, key=merges.get)[:-4:-1])
        worse = sum((group.change or 0) > 0 for group in one.groups.values())
        worst = f"{one.worst_group} {figure(one.groups[str(one.worst_group)], 'change')}"
        changes = [figure(m, "change") for m in (*map(one.groups.__getitem__, BOOSTS), one.total)]
        rows.append((name, most, *changes, f"{worse} of {len(one.groups)}", worst))
    print_table(("Recipe", "Most merges", *BOOSTS, "All", "Groups worse", "Worst"), rows)
    print("Bytes per token in plain training:", measured)


PARTS = {part.__name__: part for part in (speed, bulk, line_ends, ratios)}

if __name__ == "__main__":
    run_parts(PARTS)
