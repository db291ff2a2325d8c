"""`isotok check` compares training's splits with those of `regex`, and forecasts a run."""

import json
import random
import re
from string import ascii_lowercase

import pytest

from isotok.text import WordCounter, scanners
from isotok.training import forecast
from tests.counting.runs import write_words
from tests.helpers.command_line import call


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "a.txt").write_text("some words " * 100 + "in 1999")
    return "check", "--corpus", tmp_path / "a.txt", "--preset", "llama3", "--quick"


def test_agreement_is_reported(arguments):
    assert "regex splits the first 1,107 bytes the same way" in call(*arguments).out


def test_a_faulty_scanner_is_caught_beyond_the_words_shown(arguments, monkeypatch):
    one_digit_at_a_time = scanners.named_scanner("qwen2")
    monkeypatch.setattr(scanners, "named_scanner", lambda name: one_digit_at_a_time)
    error = " ".join(call(*arguments, "--quote", expect=1).err.split())
    assert "training gives ['1', '9', '9'] where regex gives ['199', '9']" in error
    error = " ".join(call(*arguments, expect=1).err.split())
    assert "at word 203 of document 1" in error and "'199'" not in error


def test_a_faulty_counter_is_caught(arguments, monkeypatch):
    add = WordCounter.add
    monkeypatch.setattr(WordCounter, "add", lambda self, texts: [add(self, texts) for _ in "12"])
    assert "the counts of" in call(*arguments, "--quote", expect=1).err
    assert "' words'" not in call(*arguments, expect=1).err


def test_built_in_texts_stand_in_for_the_corpus(arguments):
    assert "It | 's | · | 123 | 456 | 7 | ·km" in call(*arguments).out
    assert "some | ·words" not in call(*arguments).out
    assert "some | ·words" in call(*arguments, "--quote").out


def forecast_words(output):
    return int(re.search(r"distinct words +([\d,]+)", output)[1].replace(",", ""))


@pytest.mark.parametrize("files", [1, 40, 600])
def test_the_forecast_from_a_sample_is_near_the_truth(tmp_path, monkeypatch, files):
    monkeypatch.setattr(forecast, "PLACES", 16)
    monkeypatch.setattr(forecast, "BYTES_A_PLACE", 8192)
    true = len(write_words(tmp_path, files, 36_000 // files))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b" ", b"\n"))
    split = "--set=pre_tokenizer=WhitespaceSplit", "--preset=words", "--set=corpus.unit=line"
    output = call("check", f"--set=corpus={tmp_path}", *split, "--quick").out
    assert re.search(r"Forecast from 1\d\d\.\d kB", output)
    assert 0.9 < forecast_words(output) / true < 1.35  # Growth slows, so the forecast errs high.


def test_the_forecast_memory_is_a_budget_that_the_run_accepts(tmp_path):
    write_words(tmp_path / "text")
    options = "--corpus", tmp_path / "text", "--vocab-size=300", "--set=model=bpe"
    options += ("--set=decoder=null",)
    options += "--set=pre_tokenizer=WhitespaceSplit", "--preset=words"
    told = re.search(r"memory needed +([\d.]+) MB", call("check", *options, "--quick").out)
    for share, status in ((1.05, 0), (0.9, 2)):
        budget = f"--set=run.memory={int(float(told[1]) * share * 1e6)}"
        call("train", *options, budget, "-o", tmp_path / "out", expect=status)


def test_the_forecast_for_superwords_covers_their_first_stage(tmp_path):
    dice = random.Random(0)
    words = ("".join(dice.choices(ascii_lowercase, k=100)) for _ in range(60_000))
    (tmp_path / "a.txt").write_text("\n".join(words))

    def told(*options):
        output = call("check", "--corpus", tmp_path / "a.txt", "--quick", *options).out
        return float(re.search(r"memory needed +([\d.]+) MB", output)[1])

    assert told("--vocab-size=9010", "--set=superwords.after=9000") > told("--vocab-size=9000")


def test_the_forecast_covers_a_long_record_that_starts_at_no_sampled_place(tmp_path, monkeypatch):
    monkeypatch.setattr(forecast, "PLACES", 4)
    texts = ["one two " * 100] * 400 + ["three four " * 300_000] + ["five six " * 100] * 2000
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    options = "--corpus", tmp_path / "a.jsonl", "--vocab-size=270"
    checked = call("check", *options, "--quick", "--set=run.memory=40MB")
    assert "would stop at a record of 3.3" in " ".join(checked.err.split())
    call("train", *options, "--set=run.memory=40MB", "-o", tmp_path / "out", expect=2)
    told = re.search(r"memory needed +([\d.]+) MB", checked.out)[1]
    call("train", *options, f"--set=run.memory={told}MB", "-o", tmp_path / "out")


def test_a_run_that_would_not_fit_is_told_a_sample_that_does(tmp_path):
    write_words(tmp_path / "text")
    options = "--corpus", tmp_path / "text", "--vocab-size=300", "--set=run.memory=2MB"
    options += "--set=pre_tokenizer=WhitespaceSplit", "--preset=words", "--set=model=bpe"
    options += ("--set=decoder=null",)
    warning = " ".join(call("check", *options, "--quick").err.split())
    most = re.search(r"would stop .* max_distinct_words: (\d+)", warning)[1]
    options += (f"--set=max_distinct_words={most}",)
    assert "would stop" not in call("check", *options, "--quick").err
    call("train", *options, "--set=run.executor=local", "-o", tmp_path / "out")


def test_a_fault_that_the_forecast_meets_stops_a_quick_check(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.jsonl").write_text('{"text": "some words"}\n')
    (tmp_path / "e.jsonl").write_text('{"text": "some words"}\n{"text": \n')
    assert "e.jsonl" in call("check", "--corpus", tmp_path, "--quick", expect=2).err


@pytest.mark.parametrize(("translated", "status"), [("ab", 0), ("a", 2)])
def test_check_and_train_agree_on_groups_that_lack_parallel_text(tmp_path, translated, status):
    for name in "abc":
        (tmp_path / name).write_text(f"{name}x {name}y {name}z")
    corpus, text = (
        [{"path": name, "name": name} for name in names] for names in ("abc", translated)
    )
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"corpus": corpus, "parity": {"text": text}, "vocab_size": 260}))
    for command in (["check"], ["train", "-o", tmp_path / "out"]):
        assert ("has no parallel text" in call(*command, config, expect=status).err) == bool(status)


def test_a_split_map_is_shown_with_the_options_that_it_leaves_out(arguments):
    shown = call(*arguments, "--set", "split.case=true").out
    assert re.search(r"split +digits=1 .*case=true .*in place of the whole split of llama3", shown)
