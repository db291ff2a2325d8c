"""What a document is: `separator`, `join` and `truncate`, and input that leaves it in doubt."""

import glob
import json
import os
import random
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import isotok
from isotok.config.run import Run
from isotok.config.sources import Source
from isotok.corpus import buffers, compression, plan
from isotok.dataset.selection import fit_zstd_windows
from isotok.errors import ConfigError, InputError
from tests.corpus.files import CODECS, FORMATS, WHOLE, as_jsonl, read, refusal, save
from tests.dataset.mixing import count

PROSE = ["one two three", "four five six"]


@pytest.fixture(scope="module")
def tokenizer():
    return isotok.train(corpus=PROSE, vocab_size=260, preset="gpt2")


def tokenized(tokenizer, source, folder):
    """The documents that `tokenize` writes."""
    isotok.tokenize(tokenizer, [source], folder, format="parquet")
    tables = [pq.read_table(path) for path in sorted(folder.glob("train/*/*.parquet"))]
    return [tokenizer.decode(ids[:-1]) for t in tables for ids in t["input_ids"].to_pylist()]


@pytest.mark.parametrize("name", ["part-00000", "items.jl", "a.log"])
@pytest.mark.parametrize(
    "form", ['{ "%s" : "a", "by": "b" }\n', '[{"%s": "a"}]', '{\n "%s": "a"\n}']
)
def test_a_file_that_starts_as_json_is_never_prose(tmp_path, name, form):
    assert read(save(tmp_path, name, form % "text")).texts == ["a"]
    path = save(tmp_path, name, form % "content")
    assert "Its fields are: content" in refusal(path)
    assert read(path, format="text").texts == [form % "content"]


@pytest.mark.parametrize("text", ["[a link](b)", "{{ name }}", '["Hello," she said]', "{a: 1}"])
def test_prose_may_start_with_a_bracket(tmp_path, text):
    assert read(save(tmp_path, "notes", text)).texts == [text]


@pytest.mark.parametrize("name", ["a.jsonl", "indented.json"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_missing_field_follows_on_error(tmp_path, name, order):
    rows = [{"text": "a"}, {"text": None}, {"text": ""}, {"content": "b"}][::order]
    path = save(tmp_path, name, FORMATS[name](rows))
    for message in (refusal(path), refusal(path, shard_size=9), refusal(data=rows)):
        assert "a record with no field 'text' (its fields are: content)" in message
    assert read(path, on_error="skip").texts == ["a"]


def test_names_of_files_are_never_the_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data/a.txt", "books/b.txt"):
        save(tmp_path, name, "some text")
    names = (["dataa"], ["dataa", "boks"], ["https://example.invalid/x"], {"data/a.txt"})
    for corpus in (*names, glob.iglob("*/*.txt")):
        with pytest.raises(ConfigError, match=r"names no file here|yields names of files"):
            count(corpus)
    with pytest.raises(InputError, match="memory://b/corpus"):
        count(["memory://b/corpus/"])
    assert count(["low", "lower"]).words == {"low": 1, "lower": 1}
    assert count(iter(["data", "base"])).words == {"data": 1, "base": 1}
    assert count(iter(["dataa"])).words == {"dataa": 1}
    assert count({"data": iter(["data/a.txt"])}).words == {"data/a.txt": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"WARC/1.0\r\nWARC-Type: conversion\r\n\r\ntext", "web archive"),
        (bytes(100), "filled with NULs"),
        (b"text" + bytes(50_000), "filled with NULs"),
        (b"text " * 10_000 + bytes(2000), "filled with NULs"),
    ],
    ids=range(4),
)
def test_what_is_not_text_is_refused(tmp_path, content, cause):
    path = save(tmp_path, "a", content)
    assert cause in refusal(path) and cause in refusal(path, encoding="utf-8", format="text")


@pytest.mark.parametrize("seed", range(8))
def test_a_separator_equals_a_split_by_lines(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(buffers, "BATCH_BYTES", 64)
    dice, separator = random.Random(seed), ("<|end|>", "é.")[seed % 2]
    choices = [separator, separator, f" {separator}", separator * 2, "", "word", "two words"]
    lines = [dice.choice(choices) + dice.choice(["\n", "\r\n"]) for _ in range(80)]
    lines.append(dice.choice(choices))
    documents = [""]
    for line in lines:
        if line.rstrip("\r\n") == separator:
            documents.append("")
        else:
            documents[-1] += line
    expected = sorted(filter(None, (re.sub(r"\r?\n\Z", "", text) for text in documents)))
    path = save(tmp_path, "a.txt", "".join(lines))
    for size in (5, 90, WHOLE):
        assert read(path, size, separator=separator).texts == expected
    assert read(path, huggingface=True, separator=separator).texts == expected


def test_tokenize_asks_for_a_separator(tmp_path, tokenizer):
    text = "".join(f"{story}\n<|endoftext|>\n" for story in PROSE)
    source = {"path": save(tmp_path, "stories.txt", text)}
    with pytest.raises(InputError, match=r'line 2 .* set `separator: "<\|endoftext\|>"`'):
        tokenized(tokenizer, source, tmp_path / "a")
    assert tokenized(tokenizer, source | {"separator": "<|endoftext|>"}, tmp_path / "b") == PROSE
    assert tokenized(tokenizer, source | {"unit": "document"}, tmp_path / "c") == [text]


@pytest.mark.parametrize("name", ["a.jsonl", "indented.json", "a.parquet", "a.arrow"])
def test_join(tmp_path, tokenizer, name):
    chats = [["One.", " Twö."], ["Alone"], [], ["a", "", "b"], ["c", None, "d"]]
    rows = [{"lang": "en", "messages": [{"content": text} for text in chat]} for chat in chats]
    source = {"path": save(tmp_path, name, FORMATS[name](rows)), "field": "messages.content"}
    for between in ("", "\n—"):
        expected = [between.join(t for t in chat if t is not None) for chat in chats if chat]
        for size in (30, WHOLE):
            found = read(shard_size=size, join=between, group_by="lang", **source)
            assert found.texts == sorted(expected)
    assert len(read(**source).texts) == 7
    with pytest.raises(InputError, match=r"(line|row) [12]: .* Set `join`"):
        tokenized(tokenizer, source | {"on_error": "skip"}, tmp_path / "a")
    with pytest.warns(isotok.IsotokWarning, match="null"):
        assert tokenized(tokenizer, source | {"join": "\n—"}, tmp_path / "b") == expected


@pytest.mark.parametrize("keys", [{}, {"deduplicate": True}, {"holdout": 0.3}])
def test_truncate_counts_the_start_of_each_document(tmp_path, keys):
    dice = random.Random(0)
    texts = ["".join(dice.choices("aé日😀 ", k=dice.randint(1, 14))) for _ in range(200)]
    path = save(tmp_path, "a.jsonl", as_jsonl({"text": text} for text in texts))
    held_out = count({"path": path}, **keys).held_out
    kept = [text for text in texts if ("", text) not in held_out]
    for length, run in [(3, {"shard_size": 2000}), (7, {"shard_size": 2000}), (7, {"workers": 1})]:
        starts = (text[:length] for text in (set(kept) if "deduplicate" in keys else kept))
        expected = Counter(word for start in starts for word in start.split())
        run["work_dir"] = tmp_path / "work"
        for _ in range(2):
            counted = count({"path": path, "truncate": length}, run=run, **keys)
            assert (counted.words, counted.held_out) == (expected, held_out)


def test_truncate_reads_only_the_start_of_a_file_and_spares_tokenize(tmp_path, tokenizer):
    source = {"path": save(tmp_path, "a.txt", b"one two " * 300_000 + b"\xff"), "truncate": 5}
    assert count(source, run={"shard_size": "1MB"}).words == {"one": 1, "t": 1}
    assert tokenized(tokenizer, {"data": PROSE, "truncate": 2}, tmp_path / "out") == PROSE


@pytest.mark.parametrize("apart", [0, 50])
def test_tsv_with_doubtful_quotes_is_refused(tmp_path, monkeypatch, apart):
    monkeypatch.setattr(buffers, "BATCH_BYTES", 64)
    cells = ['a 5" nail', *["plain"] * apart, '"Hello there."']
    wide = save(tmp_path, "a.tsv", "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells))
    assert "`quoting: false`" in refusal(wide)
    assert read(wide, quoting=False).texts == sorted(cells)
    assert "Hello there." in read(wide, quoting=True).texts
    cells = ['"Go', *["on"] * apart, 'then"']
    narrow = save(tmp_path, "b.tsv", "\n".join(["text", *cells, ""]))
    assert "`quoting: false`" in refusal(narrow)
    assert read(narrow, quoting=False).texts == sorted(cells)


def test_under_a_spaced_header_only_evenly_spaced_rows_lose_a_space(tmp_path):
    rows = ["1, even, x", "2, uneven,x", '3, " quoted", x', '4,  indented, "x"', '5, kept,"x"']
    path = save(tmp_path, "a.csv", "\n".join(["id, text, other", *rows]))
    assert read(path).texts == sorted(["even", " uneven", " quoted", " indented", " kept"])


def test_only_the_named_columns_of_a_data_frame_are_converted():
    frame = pd.DataFrame({"text": ["a", "b"], "other": [1, "x"]}, index=[1, "y"])
    assert read(data=frame).texts == read(data=frame.set_index("text")).texts == ["a", "b"]
    assert "Its fields are: text, other" in refusal(data=frame, field="body")


def test_a_holdout_that_is_far_off_is_refused(tmp_path):
    for name in ("en", "el"):
        save(tmp_path, f"{name}.txt", "".join(f"{name} {line}\n" for line in range(300)))
    for holdout in (0.001, 0.999):
        with pytest.raises(InputError, match=r"sets aside (0|100)% .* Set `unit`"):
            count({"path": tmp_path}, holdout=holdout)
    assert 40 < len(count({"path": tmp_path, "unit": "line"}, holdout=0.1).held_out) < 80


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"max_bytes": 3}, "gives no text"), ({"weight": {"Private": 0}}, "no such group")],
)
def test_tokenize_checks_its_selection_as_training_does(tmp_path, tokenizer, options, cause):
    path = save(tmp_path, "a.jsonl", as_jsonl([{"text": "a secret", "kind": "private"}]))
    with pytest.raises(isotok.IsotokError, match=cause):
        tokenized(tokenizer, {"path": path, "group_by": "kind", **options}, tmp_path / "out")
    assert not list(tmp_path.glob("out/train/*/*"))


def test_a_table_of_counts_is_never_held_out(tmp_path):
    words = {f"w{number}": 7 for number in range(50)}
    path = save(tmp_path, "a.tsv", "".join(f"{word}\t7\n" for word in words))
    counted = count({"path": path, "format": "counts"}, holdout=0.5)
    assert (counted.words, counted.held_out) == (words, [])


def test_cached_counts_do_not_hide_a_refusal(tmp_path):
    source = {"path": save(tmp_path, "a.txt", "a b c\n".encode("utf-16-le"))}
    count(source | {"encoding": "utf-8"}, run={"work_dir": tmp_path / "work"})
    with pytest.raises(InputError, match="has NUL bytes"):
        count(source, run={"work_dir": tmp_path / "work"})


def test_the_memory_budget_limits_a_record_a_word_and_a_window(tmp_path):
    run, text = {"memory": "4MB"}, "word " * 500_000
    for name, content in {"a.jsonl": json.dumps({"text": text}), "a.txt": "a" * 2_500_000}.items():
        with pytest.raises(InputError, match=r"line 1: more than .* Raise `run\.memory`"):
            count({"path": save(tmp_path, name, content)}, run=run)
    source = {"path": save(tmp_path, "b.txt", "a" * 100_000)}
    with pytest.raises(InputError, match=r"a word of 100.* set `truncate`"):
        count(source, run=run)
    assert count(source | {"truncate": 3}, run=run).words == {"aaa": 1}
    source = {"path": save(tmp_path, "c.txt.zst", frame := CODECS[".zst"](text.encode()))}
    assert 100_000 < compression.zstd_window(frame) <= len(text)
    with pytest.raises(InputError, match=r"zstd window .* Raise `run\.memory`"):
        count(source, run={"memory": "200kB"})
    assert count(source).words == {"word": 500_000}


def test_fewer_workers_run_if_their_zstd_windows_would_not_fit(tmp_path, monkeypatch):
    def workers(window_log, size, **run):
        header = b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3])
        for number in range(8):
            os.truncate(save(tmp_path, f"{number}.jsonl.zst", header), size)
        listed = plan([Source(path=str(tmp_path))])
        return fit_zstd_windows(Run(workers=8, memory="6GiB", **run), listed).workers

    assert [workers(window_log, 2**28) for window_log in (31, 30, 27)] == [2, 4, 8]
    assert workers(31, 2**20) == 8
    assert workers(31, 2**28, address="127.0.0.1:1") == 8
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    assert workers(31, 2**28, executor="local") == 2


@pytest.mark.parametrize("empty", ["{}", "null"])
def test_records_may_start_with_an_empty_one(tmp_path, empty):
    path = save(tmp_path, "part-0", f'{empty}\n{{"text": "a"}}\n')
    assert read(path, on_error="skip").texts == ["a"]


@pytest.mark.parametrize("end", ["\n</s>", "\n<|endoftext|> \n", " <|endoftext|>\nnext"])
def test_an_end_token_is_found_anywhere_in_a_file(tmp_path, monkeypatch, tokenizer, end):
    monkeypatch.setattr(buffers, "BATCH_BYTES", 64)
    for number, lines in enumerate([4000, 4001, 4002]):
        source = {"path": save(tmp_path, "a.txt", "some words\n" * lines + "last" + end)}
        with pytest.raises(InputError, match=rf"line {lines + 1 + (end[0] != ' ')} .* `separator"):
            tokenized(tokenizer, source, tmp_path / str(number))


def test_a_mistyped_separator_is_refused(tmp_path, tokenizer):
    text = "the token <|endoftext|> ends it"
    source = {"path": save(tmp_path, "a.txt", f"{text}\n<|endoftext|>\n")}
    with pytest.raises(InputError, match=r'line 2 .* set `separator: "<\|endoftext\|>"`'):
        tokenized(tokenizer, source | {"separator": "<|endoftxt|>"}, tmp_path / "a")
    assert tokenized(tokenizer, source | {"separator": "<|endoftext|>"}, tmp_path / "b") == [text]
    source |= {"separator": "---", "unit": "document"}
    assert tokenized(tokenizer, source, tmp_path / "c") == [f"{text}\n<|endoftext|>"]


def test_join_refuses_an_escape_that_yaml_did_not_read():
    with pytest.raises(ConfigError, match="double quotes"):
        count({"data": [{"text": ["a", "b"]}], "join": r"\n"})


def test_a_column_of_file_names_is_never_the_text(tmp_path):
    name = str(save(tmp_path, "a.txt", "some text"))
    for corpus in (pd.Series([name]), np.array([name]), {1: name}.values(), tmp_path.glob("*")):
        with pytest.raises(ConfigError, match="yields names of files"):
            count(corpus)
    assert count(pd.Series(["one", "two"])).words == {"one": 1, "two": 1}


def test_one_long_text_is_not_taken_for_a_path():
    with pytest.raises(ConfigError, match="pass it in a list"):
        count("some words " * 30)
