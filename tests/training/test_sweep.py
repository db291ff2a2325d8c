"""`isotok sweep` and `isotok.sweep`."""

import json
import os
from pathlib import Path

import pytest

import isotok
from isotok.evaluate import evaluate
from tests.helpers import corpora
from tests.helpers.command_line import call

RECORDS = corpora.records(60)
CONFIG = {
    "corpus": {"path": "data", "group_by": "lang"},
    "vocab_size": 400,
    "holdout": 0.2,
    "run": {"executor": "local", "workers": 1},
}
SIZES = ("--vary", "vocab_size=[300, 320]")
COMMAND = ("sweep", "config.yaml", "-o", "out")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpora.write_jsonl("data/docs.jsonl", RECORDS)
    Path("config.yaml").write_text(json.dumps(CONFIG))


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in found if p.name != "run.json"}


def trained_again(*arguments):
    """The candidates that a sweep trains, and does not find finished."""
    lines = call(*COMMAND, *arguments).err.splitlines()
    return [line.split()[-1] for line in lines if line.startswith("Cand") and "finish" not in line]


def test_eight_candidates_with_two_splits_count_twice_and_equal_their_own_runs():
    vary = ["vocab_size=[300, 400]", "split.digits=[1, 3]", "corpus.0.weight=[1, {de: 2.5}]"]
    outcome = call(*COMMAND, "--json", *(f"--vary={one}" for one in vary))
    assert (outcome.err.count("Counting:"), outcome.err.count("Evaluating:")) == (2, 1)
    report = json.loads(outcome.out)
    names = [one["name"] for one in report["tokenizers"]]
    assert report["baseline"] == names[0] == "vocab_size=300,split.digits=1,corpus.0.weight=1"
    assert sorted(os.listdir("out")) == sorted([*names, "report.html"])
    for one in report["tokenizers"]:
        options = (f"--set={key}={value}" for key, value in one["options"].items())
        call("train", "config.yaml", "-o", "own", *options)
        assert files_in(f"out/{one['name']}") == files_in("own")
    assert len({one["fingerprint"] for one in report["tokenizers"]}) >= 4
    own = evaluate([f"out/{name}" for name in names[-2:]], config="config.yaml").to_data()
    assert own["tokenizers"][1]["total"]["tokens"] == report["tokenizers"][7]["total"]["tokens"]


def test_only_what_is_missing_or_outdated_is_trained_again():
    both = ["vocab_size=300", "vocab_size=320"]
    assert trained_again(*SIZES) == both
    assert "Counting" not in call(*COMMAND, *SIZES, "--set", "run.workers=2").err
    os.remove("out/vocab_size=320/tokenizer.json")
    assert trained_again(*SIZES) == both[1:]
    call("train", "config.yaml", "--vocab-size", 310, "-o", "out/vocab_size=300")
    assert trained_again(*SIZES) == both[:1]
    corpus = Path("data/docs.jsonl")
    before = corpus.stat()
    corpus.write_bytes(corpus.read_bytes().replace(b" the ", b" teh "))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert trained_again(*SIZES) == both
    assert trained_again(*SIZES, "--set", "min_frequency=2") == both


def test_a_changed_base_or_template_is_noticed():
    def write(preset, template):
        isotok.train(CONFIG, preset=preset, holdout=None, output="base")
        Path("chat.jinja").write_text(template)

    command = ("--vary", "vocab_size=[300]", "--set=like=base", "--set=chat_template=chat.jinja")
    loop = "{% for m in messages %}{{ m.content }}{% endfor %}"
    for preset, template, wanted in [
        ("gpt2", loop, 1), ("gpt2", loop, 0), ("gpt2", f"{loop}.", 1), ("o200k", f"{loop}.", 1),
    ]:  # fmt: skip
        write(preset, template)
        assert len(trained_again(*command)) == wanted


def test_a_failure_keeps_the_finished_candidates_and_leaves_no_counts():
    assert "Counting" in call(*COMMAND, "--vary", "vocab_size=[300, 900000]", expect=2).err
    assert {Path(name).suffix for name in files_in("out")} == {".json"}
    assert trained_again(*SIZES) == ["vocab_size=320"]


def test_python_takes_text_in_memory_several_sizes_and_other_data():
    texts = [record["text"] for record in RECORDS]
    keys = {"vocab_size": [300, 310], "run": CONFIG["run"]}
    vary = {"min_documents": [None, 3], "forbidden_tokens": ["Secret"]}
    for corpus in (texts[:20], texts[20:40]):
        report = isotok.sweep(vary=vary, corpus=corpus, data=texts[40:], output="out", **keys)
        name = "min_documents=3,forbidden_tokens=value1/310"
        assert [one.name for one in report.tokenizers][3:] == [name]
        own = isotok.train(corpus=corpus, min_documents=3, forbidden_tokens="Secret", **keys)
        assert isotok.Tokenizer.load(f"out/{name}") == own
    assert report.tokenizers[0].total.documents == 20
    assert "Secret" not in Path("out/report.html").read_text("utf-8")
    with pytest.raises(isotok.ConfigError, match="Pass a list"):
        isotok.sweep(vary=vary, corpus=iter(texts), data=texts, output="out", **keys)


def test_an_output_among_the_corpus_is_not_read_and_the_held_out_file_is_written():
    command = ("sweep", "config.yaml", "-o", "data/out", "--vary", "preset=[gpt2, o200k]", "--json")
    first = call(*command, "--set", "run.holdout_file=held.jsonl")
    again = call(*command)
    assert (again.out, again.err.count("already finished")) == (first.out, 2)
    held_out = json.loads(first.out)["tokenizers"][0]["total"]["documents"]
    assert len(Path("held.jsonl").read_bytes().splitlines()) == held_out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "nothing to vary"),
        (["--vary", "preset=gpt2"], "needs a key and a list"),
        (["--vary", "preset=[]"], "needs a key and a list"),
        (["--vary", "preset=[gpt2"], "--vary preset"),
        (["--vary", "preset=[gpt2, gpt2]"], "listed twice"),
        (["--vary", "preset=[gpt2, gtp3]"], "--vary preset"),
        (["--vary", "presets=[gpt2]"], "Did you mean"),
        (["--vary", "holdout=[0.1, 0.2]"], "all candidates share"),
        (["--vary", "corpus.field=[text, lang]"], "changes the documents"),
        (["--vary", "corpus=[data, missing]"], "missing"),
        (["--vary", f"vocab_size={list(range(300, 557))}"], "the limit is 256"),
        ([*SIZES, *SIZES], "names vocab_size twice"),
        ([*SIZES, "--set", "holdout=null"], "Add `holdout: 0.01`"),
        ([*SIZES, "--data", "missing"], "missing"),
        ([*SIZES, "--baseline", "vocab_size=3000"], "vocab_size=300"),
    ],
)
def test_mistakes_stop_it_before_any_work(arguments, said):
    assert said in call(*COMMAND, *arguments, expect=2).err
    assert not files_in("out")


@pytest.mark.parametrize(
    "vary",
    [
        "compat=[null, huggingface]",
        "corpus.0.newlines=[keep, lf]",
        "corpus.0.encoding=[utf-8, latin-1]",
        "corpus=[prose, {path: prose/a.txt, unit: line}]",
    ],
)
def test_no_candidate_trains_on_held_out_text(vary):
    Path("prose").mkdir()
    Path("prose/a.txt").write_text("One line.\r\nAnother.\r\n")
    refused = call(*COMMAND, "--corpus=prose", "--preset=gpt2", "--vary", vary, expect=2)
    assert "would train on held-out text" in refused.err


def test_a_page_of_the_user_is_kept():
    Path("out").mkdir()
    Path("out/report.html").write_text("<!DOCTYPE html>Mine")
    assert "will not be replaced" in call(*COMMAND, *SIZES, expect=2).err
    assert list(files_in("out")) == ["report.html"]
