"""`isotok audit`."""

import json
import random
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import isotok
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.reference.junk import lines_of

TEXTS = corpora.documents(500, languages=("en",))
BANNER = "Skipnav Quizzbox Jukeboxx Copyrighted"
NAME, EMAIL = "Zyxxkyvqz", "qjkvy@xyzzyq.qqorg"
CONFIG = "corpus: data.jsonl\nvocab_size: 900\nrun: {executor: local}\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planted():
    dice = random.Random(0)
    texts = [f"{BANNER}\n{text}" if n % 3 == 0 else text for n, text in enumerate(TEXTS)]
    for number in range(1, 500, 5):
        texts[number] = texts[number].replace(" ", f" {EMAIL} ", 1)
    words = " ".join(TEXTS).split()
    return [*texts, "".join(f"{dice.choice(words)} {NAME} {n}\n" for n in range(120))]


def train(texts, config=CONFIG):
    corpora.write_jsonl("data.jsonl", texts)
    Path("config.yaml").write_text(config, "utf-8")
    call("train", "config.yaml", "-o", "out")


def audit(*arguments):
    return json.loads(call("audit", *(arguments or ["out"]), "--json", "--quote").out)


def printed_config():
    return call("audit", "out").out.partition("in the config:\n")[2]


@pytest.mark.parametrize("preset", ["llama3", "bert-cased"])
def test_planted_junk_heads_the_audit_and_the_printed_config_removes_it(preset):
    config = f"{CONFIG}preset: {preset}\n"
    train(planted(), config)
    junk = {"boilerplate": BANNER, "one document": NAME, "address or key": EMAIL}
    suspects = audit()["suspects"]
    head = list(dict.fromkeys((s["reasons"][0], s["example"]) for s in suspects))[:3]
    assert {reason for reason, _ in head} == junk.keys()
    assert all(junk[reason] in example for reason, example in head)
    flagged = {s["text"].strip() for s in suspects if (s["reasons"][0], s["example"]) in head}
    assert flagged >= {"Quizzbox", NAME, "qjkvy"}

    train(planted(), config + printed_config())
    after = audit()
    assert len(after["tokens"]) == 900
    assert not flagged & {token["text"].strip() for token in after["tokens"]}
    assert {s["reasons"][0] for s in after["suspects"]} <= {"address or key", "twin"}


def test_forbidding_part_of_an_address_spares_the_words_that_contain_it():
    texts = [f"{text} {n}.qzq@x.io ({n}.qzqx) .qzqx" for n, text in enumerate(TEXTS)]
    train(texts)
    assert {".qzq", ".qzqx"} <= isotok.Tokenizer.load("out").vocab.keys()
    train(texts, CONFIG + printed_config())
    vocab = isotok.Tokenizer.load("out").vocab
    assert (".qzq" in vocab, ".qzqx" in vocab) == (False, True)


def test_an_extension_answers_only_for_its_new_tokens_and_takes_the_printed_config():
    twins = " cafe\u0301 caf\u00e9 m\u00b2 m2"
    isotok.train(corpus=iter([*TEXTS, " Wxyzzyx" * 900]), vocab_size=600, output="base")
    texts = [text + twins for text in planted()]
    config = "corpus: data.jsonl\nextend: {base: base, add: 300}\nrun: {executor: local}\n"
    train(texts, config)
    report = audit()
    assert {"twin", "boilerplate"} <= {r for s in report["suspects"] for r in s["reasons"]}
    assert min(suspect["id"] for suspect in report["suspects"]) >= 600
    assert report["lossy_config"] == {}
    train(texts, config + printed_config())
    assert {s["reasons"][0] for s in audit()["suspects"]} <= {"address or key", "twin"}


def test_a_run_with_compat_takes_the_printed_config():
    config = f"{CONFIG}preset: gpt2\ncompat: huggingface\n"
    train(planted(), config)
    assert {"boilerplate", "one document"} <= {s["reasons"][0] for s in audit()["suspects"]}
    train(planted(), config + printed_config())
    assert "boilerplate" not in {s["reasons"][0] for s in audit()["suspects"]}


def test_a_reading_option_goes_to_every_recorded_source():
    for name, texts in {"a.txt": TEXTS[:250], "b.txt": TEXTS[250:]}.items():
        Path(name).write_text("\n\n".join(text.strip() for text in texts))
    isotok.train(corpus=["a.txt", "b.txt"], vocab_size=600, output="out")
    advice = call("audit", "out").err.partition("For plain text, give ")[2].partition(".\n")[0]
    assert audit("out", *advice.split())["documents"] >= 500


def naive_counts(texts):
    tokenizer = Tokenizer.from_file("out/tokenizer.json")
    documents = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
    distinct = {line for text in texts for line in lines_of(text)}
    lines = [tokenizer.encode(line, add_special_tokens=False).ids for line in distinct]
    uses = Counter(id for ids in documents for id in ids)
    in_documents, in_lines = (Counter(i for ids in x for i in set(ids)) for x in (documents, lines))
    return [(uses[id], in_documents[id], in_lines[id]) for id in range(900)]


def counts_in(report):
    return [(t["uses"], t["documents"], t["distinct_lines"]) for t in report["tokens"]]


def test_the_counts_are_those_of_tokenizers_in_any_sharding():
    train(texts := planted())
    report = audit()
    assert counts_in(report) == naive_counts(texts)
    corpora.write_jsonl("other.jsonl", texts[::-1])
    small = "--set", "run.shard_size=4KB", "--set", "run.workers=5"
    assert audit("out/tokenizer.json", "--data", "other.jsonl", *small) == report

    Path("one.txt").write_bytes("".join(texts).encode())
    ran = call("audit", "out", "--data", "one.txt", "--json", *small)
    assert counts_in(json.loads(ran.out)) == naive_counts(["".join(texts)])
    assert "corpus.unit=paragraph" in ran.err
    assert "min_documents" not in json.loads(ran.out)["config"]


def test_long_tokens_twins_keys_and_unused_tokens():
    word, key = " café", "a1b2c3d4e5f6a7b8c9d0eeqqzzeeqqzz"
    extra = f"{word}{unicodedata.normalize('NFD', word)} {'=' * 64} {key}\x1b"
    config = f"{CONFIG}forbidden_tokens: [{{pattern: 'stst'}}]\n"
    texts = [f"{n}{extra} {text}" for n, text in enumerate(TEXTS)]
    train(texts, config)
    reasons = {s["text"]: s["reasons"] for s in audit()["suspects"]}
    assert reasons[unicodedata.normalize("NFD", word)] == ["twin"]
    assert reasons[" " + "=" * 64] == ["very long"]
    assert reasons["eeqqzzeeqqzz"] == ["address or key"]
    assert word not in reasons
    assert "\x1b" not in call("audit", "out").out

    corpora.write_jsonl("plain.jsonl", TEXTS)
    elsewhere = audit("out", "--data", "plain.jsonl")["suspects"]
    assert [s["reasons"] for s in elsewhere if s["text"] == word] == [["never used"]]

    printed = printed_config()
    assert "stst" not in printed and "Keep any forbidden_tokens" in printed
    train(texts, CONFIG + printed)
    left = {s["text"]: s["reasons"] for s in audit()["suspects"]}
    assert ["twin"] in left.values()
    assert unicodedata.normalize("NFD", word) not in left
    assert ["very long"] not in left.values()
    train(texts, CONFIG + printed.splitlines()[-1].removeprefix("#"))
    assert not [s for s in audit()["suspects"] if "twin" in s["reasons"]]


def test_a_corpus_that_cannot_be_read_again_asks_for_data():
    train(TEXTS)
    call("count", "config.yaml", "-o", "counts.parquet")
    call("train", "config.yaml", "--corpus", "counts.parquet", "-o", "counted")
    tokenizer = isotok.train("config.yaml", corpus=iter(TEXTS), output="streamed")
    tokenizer.save("saved")
    Path("data.jsonl").rename("moved.jsonl")
    for folder in ("out", "counted", "streamed", "saved"):
        assert "--data" in call("audit", folder, expect=2).err
        assert audit(folder, "--data", "moved.jsonl")["documents"] == len(TEXTS)
