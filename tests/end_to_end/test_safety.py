"""Two properties of every command: it leaks nothing, and it loses none of the user's files.

A new command needs a line in `CASES`. `make test` tries the first seed, and `make test-fuzz` more.
"""

import base64
import gzip
import io
import json
import os
import random
import re
import shutil
import string
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import isotok
from isotok.cli import main
from isotok.cli.commands import _COMMANDS
from tests.helpers import corpora

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.fuzz) for seed in range(1, 4))]

# CONFIG, TEXT, BASE and SHARDS are inputs, and OUT is a folder. With no cluster here, the commands
# for jobs get as far as their ADDRESS, which is refused.
CASES = {
    "init": ["init -o OUT/isotok.yaml"],
    "schema": ["schema"],
    "check": ["check CONFIG"],
    "train": ["train CONFIG -o OUT", "train CONFIG -o OUT --set vocab_size=[420,440]"],
    "count": ["count CONFIG -o OUT/counts.parquet"],
    "verify": ["verify BASE --data TEXT"],
    "eval": ["eval BASE --data TEXT --html OUT/index.html", "eval BASE --data TEXT --json"],
    "audit": ["audit BASE --data TEXT", "audit BASE --data TEXT --json"],
    "diff": ["diff BASE BASE --data TEXT --json"],
    "reproduce": ["reproduce BASE --set output=OUT --set corpus.0.path=TEXT --set FORBIDDEN"],
    "encode": ["encode BASE hello"],
    "decode": ["decode BASE 100 101"],
    "edit": ["edit BASE -o OUT --rename <end>=<eot> --set roles.eos=<eot>"],
    "prune": ["prune BASE --to 425 --data TEXT -o OUT"],
    "export": ["export BASE --to vocab -o OUT"],
    "tokenize": [
        "tokenize BASE --data TEXT -o OUT --format megatron --end-token <end> --overwrite"
    ],
    "show": ["show SHARDS --document 0"],
    "sweep": ["sweep CONFIG --vary vocab_size=[420,440] --data TEXT -o OUT"],
    "submit": ["submit CONFIG -o OUT --address ADDRESS"],
    "submit tokenize": [
        "submit tokenize BASE --data TEXT -o OUT --format llmc --end-token <end> --address ADDRESS"
    ],
    "submit sweep": [
        "submit sweep CONFIG --vary vocab_size=[420,440] --data TEXT -o OUT --address ADDRESS"
    ],
    "jobs": ["jobs list --address ADDRESS"],
}
ASKED_FOR_TEXT = {
    "show": "stdout",
    "count": "out/counts.parquet",
    "tokenize": "out/train/",
}
"""Where a command puts the corpus's text because that is its purpose."""

URLS = [
    "https://me:{}@127.0.0.1:9/a.jsonl",
    "https://me:a/{}@127.0.0.1:9/a.jsonl",
    "simplecache::https://me:{}@127.0.0.1:9/a.jsonl",
    "https://127.0.0.1:9/a.jsonl?sig={}",
]
TEMPTING = [
    "run.json", "manifest.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja",
    "vocab.json", "vocab.txt", "id_map.json", "index.html", "report.html", "counts.parquet",
    "isotok.yaml", "blend.json", "notes.md", "420", "420/run.json", "train", "train/notes.bin",
    ".resume/mine.json", "../beside.txt",
]  # fmt: skip


class Project:
    """A corpus, a config and a tokenizer trained from them, with three secrets among them."""

    def __init__(self, folder, seed):
        dice = random.Random(seed)
        self.in_text, self.forbidden, self.password = (
            "".join(dice.choices(string.ascii_lowercase, k=10)) for _ in range(3)
        )
        self.folder = folder
        rows = [{"text": text} for text in corpora.documents(30, seed, ["en"])]
        # It is the first document and the longest, and BERT's pipeline cannot give it back.
        rows.insert(0, {"text": f"A{self.in_text} " + " ".join(row["text"] for row in rows[:9])})
        config = {
            "corpus": str(corpora.write_jsonl(folder / "text.jsonl", rows)),
            "preset": ["bert", "gpt2"][seed % 2],
            "vocab_size": 440,
            "added_tokens": ["<end>"],
            "forbidden_tokens": [self.forbidden, {"pattern": f"{self.forbidden}s+"}],
            "run": {"executor": "local", "workers": 1},
        }
        (folder / "config.json").write_text(json.dumps(config))
        self.tokenizer = isotok.train(config, output=folder / "base")
        assert self.run(CASES["tokenize"][0], OUT=folder / "shards")[0] == 0

    def run(self, case, *more, **changed):
        """Run a case in the working directory, and return the exit code, stdout and stderr."""
        values = {
            "CONFIG": self.folder / "config.json",
            "TEXT": self.folder / "text.jsonl",
            "BASE": self.folder / "base",
            "SHARDS": self.folder / "shards",
            "OUT": "out",
            "ADDRESS": f"http://me:{self.password}@127.0.0.1:9",
            "FORBIDDEN": f"forbidden_tokens=[{self.forbidden},{{pattern: {self.forbidden}s+}}]",
        } | changed
        words = [re.sub("|".join(values), lambda m: str(values[m[0]]), w) for w in case.split()]
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err):
            code = main([*words, *more])
        return code, out.buffer.getvalue(), err.buffer.getvalue()

    def readings(self, content):
        """The content as it is, and all that can be unpacked or decoded from it."""
        yield content.decode(errors="ignore")
        for packed in re.findall(rb"H4sI[\w+/=]+", content):
            yield from self.readings(gzip.decompress(base64.b64decode(packed)))
        if content.startswith(b"PAR1"):
            yield from self.readings(repr(pq.read_table(io.BytesIO(content)).to_pydict()).encode())
        runs = re.findall(rb"\d+(?:[,\s]+\d+)+", content)
        lists = [list(map(int, re.findall(rb"\d+", run))) for run in runs]
        if b"\0" in content:
            lists.append(np.frombuffer(content, np.uint16, len(content) // 2).tolist())
        for ids in lists:
            yield self.tokenizer.decode([id for id in ids if id < len(self.tokenizer)])

    def leaks(self, stdout, stderr):
        """Each secret that can be found in the streams or the working directory, with its place."""
        files = {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        return {
            (secret, place)
            for place, content in (files | {"stdout": stdout, "stderr": stderr}).items()
            for text in self.readings(content)
            for secret in ("in_text", "forbidden", "password")
            if getattr(self, secret) in re.sub("[^a-z]", "", text.lower())
        }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return cache(lambda seed: Project(tmp_path_factory.mktemp("project"), seed))


@pytest.fixture
def new_folder(tmp_path_factory):
    return lambda: chdir(tmp_path_factory.mktemp("work"))


def faults(case, dice):
    """Changes that make a case fail, early or late."""
    found = [{"TEXT": "missing.jsonl"}] if "TEXT" in case else []
    if "CONFIG" in case or "TEXT" in case:
        found.append({"more": ("--set", "corpus.0.field=txet")})
    if "CONFIG" in case:
        found.append({"more": ("--set", "vocab_size=50000")})
    return dice.sample(found, min(len(found), 2))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("command", _COMMANDS)
def test_no_secret_is_in_any_output(command, seed, project, new_folder):
    dice, own = random.Random(f"{command} {seed}"), project(seed)
    for case in CASES[command]:
        url = dice.choice(URLS).format(own.password)
        changes = [*faults(case, dice), {}]
        changes += [
            {name: url} for name in ("CONFIG", "TEXT", "BASE", "SHARDS", "OUT") if name in case
        ]
        if "CONFIG" in case:
            changes.append({"more": ("--set", f"corpus={url}")})
            changes.append({"more": ("--set", f"forbidden_tokens=[{own.forbidden} and so on]")})
            changes.append({"more": ("--set", f"forbidden_tokens.1.pattern=({own.forbidden}")})
        with new_folder():
            Path("out").mkdir()
            for change in changes:
                is_sound = not change and "ADDRESS" not in case
                code, *said = own.run(case, *change.pop("more", ()), **change)
                assert code == 0 or not is_sound, said
                allowed = ASKED_FOR_TEXT.get(command, "\0")
                leaks = own.leaks(*said)
                leaks -= {("in_text", place) for _, place in leaks if place.startswith(allowed)}
                assert not leaks, (seed, case, said)


@pytest.mark.parametrize(
    ("case", "place"),
    [
        ("eval BASE --data TEXT --html index.html --quote", "index.html"),
        ("eval BASE --data TEXT --json --quote", "stdout"),
        ("check CONFIG --quote", "stdout"),
        (CASES["count"][0], ASKED_FOR_TEXT["count"]),
        (CASES["tokenize"][0], ASKED_FOR_TEXT["tokenize"]),
    ],
)
def test_the_search_finds_text_that_was_asked_for(case, place, project, new_folder):
    with new_folder():
        leaks = project(0).leaks(*project(0).run(case)[1:])
    assert any(found.startswith(place) for _, found in leaks)


def test_a_failed_verification_quotes_only_on_request(project, new_folder):
    own = project(1)
    with new_folder():
        shutil.copytree(own.folder / "base", "stale")
        isotok.train(own.folder / "config.json", vocab_size=260, output="small")
        assert own.run("export small --to tiktoken -o stale/other")[0] == 0
        for path in Path("stale/other").iterdir():
            path.rename(f"stale/{path.name}")
        for more, expected in (((), set()), (("--quote",), {("in_text", "stdout")})):
            code, *said = own.run("verify stale --data TEXT", *more)
            assert (code, own.leaks(*said)) == (1, expected), said


def test_run_json_names_no_file_of_the_corpus(project, new_folder):
    own = project(0)
    with new_folder():
        Path("data").mkdir()
        text = (own.folder / "text.jsonl").read_bytes()
        Path(f"data/{own.in_text}.jsonl").write_bytes(text + b"{broken\n")
        source = "corpus={path: data, on_error: skip, unit: line}"
        code, _, said = own.run("train CONFIG -o OUT --set", source)
        assert (code, said.count(own.in_text.encode())) == (0, 2)
        record = Path("out/run.json").read_text()
    assert len(json.loads(record)["warnings"]) == 2
    assert own.in_text not in record


def test_an_edited_counts_file_is_not_replaced(project, new_folder):
    with new_folder():
        for _ in range(2):
            assert project(0).run("count CONFIG -o counts.parquet")[0] == 0
        table = pq.read_table("counts.parquet")
        table = table.set_column(1, "count", table["count"][::-1])
        pq.write_table(table, "counts.parquet")
        code, _, said = project(0).run("count CONFIG -o counts.parquet")
        assert code == 2 and b"changed since" in said
        assert pq.read_table("counts.parquet")["count"] == table["count"]


def plant(dice, other_result):
    """Put some of a user's files and links in and around `out`, and return their paths."""
    planted = []
    for name in dice.sample(TEMPTING, dice.choice([1, 2, 8])):
        path = Path(os.path.normpath(f"out/{name}"))
        if any(parent.is_symlink() or parent.is_file() for parent in path.parents) or path.is_dir():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if not path.suffix:
            path.symlink_to(other_result.absolute())
        elif dice.random() < 0.3:
            path.symlink_to((other_result / path.name).absolute())
        else:
            path.write_text("<!DOCTYPE html>Mine" if path.suffix == ".html" else '{"mine": 1}')
        planted.append(path)
    return planted


def state_of(paths):
    def one(path):
        with suppress(FileNotFoundError):
            return path.readlink() if path.is_symlink() else path.read_bytes()

    return {path: one(path) for path in paths}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("command", [name for name in _COMMANDS if "OUT" in str(CASES.get(name))])
def test_no_file_of_the_users_is_lost(command, seed, project, new_folder):
    dice, own = random.Random(f"{command} {seed}"), project(seed)
    for _ in range(2):
        case = dice.choice(CASES[command])
        with new_folder():
            Path("out").mkdir()
            if dice.random() < 0.7:
                own.run(dice.choice([case, *CASES["train"]]))
            shutil.copytree("out", "other")
            users = plant(dice, Path("other"))
            users += [p for f in (Path("other"), own.folder) for p in f.rglob("*") if p.is_file()]
            before = state_of(users)
            for change in (*faults(case, dice)[:1], {}):
                _, *said = own.run(case, *change.pop("more", ()), **change)
                assert state_of(users) == before, (seed, case, said)
