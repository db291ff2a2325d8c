"""What a run says of itself, in a log and in a notebook."""

import hashlib
import json
import logging
import re
import shlex
import warnings
from pathlib import Path

import pytest

import isotok
from isotok.evaluate import evaluate
from isotok.progress.lines import STAGE_LINE, StageProgress
from tests.helpers import corpora
from tests.helpers.command_line import call


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("docs.jsonl", corpora.records(60))


def steps_in(text):
    return list(dict.fromkeys(re.findall(r"^\[(\d+/\d+)\] ", text, re.M)))


@pytest.mark.parametrize(
    ("options", "steps"),
    [([], 4), (["--preset=t5", "--set=deduplicate=true", "--set=holdout=0.2"], 5)],
)
def test_the_steps_count_up_to_a_total_that_never_changes(options, steps):
    log = call("train", "--corpus=docs.jsonl", "--vocab-size=900", "-o", "out", *options).err
    assert steps_in(log) == [f"{number}/{steps}" for number in range(1, steps + 1)]
    assert re.search(r"Counting: [\d.]+ kB in [\d.]+ s, [\d.]+ .?B/s\n", log)


def test_a_run_ends_with_its_files_their_hashes_and_commands_that_work():
    sizes = ["--vocab-size=300", "--vocab-size=400"]
    log = call("train", "--corpus=docs.jsonl", *sizes, "-o", "my $out").err
    wrote, *hashes, _, verify, measure = log.splitlines()[-6:]
    assert wrote.startswith(f"Wrote {Path('my $out').resolve()}: manifest.json, run.json, ")
    for line, size in zip(hashes, (300, 400), strict=True):
        path = Path(f"my $out/{size}/tokenizer.json").resolve()
        assert line == f"  {path}  sha256 {hashlib.sha256(path.read_bytes()).hexdigest()}"
    assert shlex.split(verify) == ["isotok", "verify", str(path.parent)]
    call(*shlex.split(measure)[1:-1], "docs.jsonl")


def test_the_rate_and_the_time_left(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100)
    stage = StageProgress("[1/4] Counting", 10**12, "B")
    monkeypatch.setattr("time.monotonic", lambda: 700)
    assert stage.line() == "[1/4] Counting: 10 min 0 s so far"
    stage.advance(6 * 10**10)
    assert stage.line() == "[1/4] Counting: 60.0 GB of 1.0 TB, 100.0 MB/s, about 2 h 36 min left"


def test_a_script_gets_the_lines_through_logging_and_only_if_it_asks(caplog, capsys):
    isotok.train(corpus="docs.jsonl", vocab_size=300)
    assert (caplog.messages, *capsys.readouterr()) == ([], "", "")
    with caplog.at_level(logging.INFO, "isotok"):
        isotok.train(corpus="docs.jsonl", vocab_size=300)
    assert steps_in("\n".join(caplog.messages)) == ["1/3", "2/3", "3/3"]


@pytest.mark.parametrize(
    "run",
    [
        lambda tokenizer: isotok.tokenize(tokenizer, "docs.jsonl", "shards", format="llmc"),
        lambda tokenizer: isotok.prune(tokenizer, to=280, data="docs.jsonl"),
        lambda tokenizer: evaluate(tokenizer, "docs.jsonl"),
    ],
    ids=["tokenize", "prune", "evaluate"],
)
def test_other_python_calls_show_their_stages_too(run, caplog):
    tokenizer = isotok.train(corpus="docs.jsonl", vocab_size=300, preset="gpt2")
    with caplog.at_level(logging.INFO, "isotok"):
        run(tokenizer)
    assert any(map(STAGE_LINE.fullmatch, caplog.messages))


def test_a_warning_from_loading_a_base_reaches_stderr_python_and_run_json():
    isotok.train(corpus="docs.jsonl", vocab_size=300, output="trained")
    base = json.loads(Path("trained/tokenizer.json").read_bytes())
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    base["added_tokens"].append({"id": 999, "content": "<new>", **flags})
    Path("base.json").write_text(json.dumps(base))
    keys = {"corpus": "docs.jsonl", "extend": {"base": "base.json", "add": 20}}

    def recorded(folder):
        return json.loads(Path(folder, "run.json").read_bytes())["warnings"]

    log = call("train", *(f"--set={k}={v}" for k, v in keys.items()), "-o", "a", "--quiet").err
    [message] = recorded("a")
    assert "not 999" in message
    assert log == f"warning: {message}\n"
    with pytest.warns(isotok.IsotokWarning, match="not 999"):
        isotok.train(**keys, output="b")
    with warnings.catch_warnings(action="ignore"):
        isotok.train(**keys, output="c")
    assert recorded("b") == recorded("c") == [message]


@pytest.mark.browser
def test_a_notebook_gets_one_line_for_each_stage_rewritten_in_place():
    from jupyter_client.manager import KernelManager

    manager, messages = KernelManager(transport="ipc"), []
    manager.start_kernel()
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(60)
        cell = "import isotok; isotok.train(corpus='docs.jsonl', vocab_size=300, output='out');"
        client.execute_interactive(cell, output_hook=messages.append, timeout=60)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    lines = {
        message["content"]["transient"]["display_id"]: message["content"]["data"]["text/plain"]
        for message in messages
        if message["msg_type"].endswith("display_data")
    }
    assert steps_in("\n".join(lines.values())) == ["1/4", "2/4", "3/4", "4/4"]
    assert not any("so far" in line for line in lines.values())
    assert "sha256" in "".join(message["content"].get("text", "") for message in messages)
