"""`deduplicate_lines`, `min_documents` and `forbidden_tokens`."""

import json
import random
import re
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xxhash

import isotok
from isotok.common.byte_level import unspell
from isotok.errors import ConfigError, InputError
from isotok.training import min_documents
from tests.helpers import corpora, golden
from tests.helpers.command_line import call
from tests.reference import bpe, junk

RECORDS = corpora.records(300)
TEXTS = [record["text"] for record in RECORDS]
LOCAL = {"executor": "local"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(corpus, size=700, run=None, **keys):
    keys |= {} if "extend" in keys else {"vocab_size": size}
    return isotok.train(corpus=corpus, run=LOCAL | (run or {}), **keys)


def stored(records, name="data.jsonl"):
    return {"path": corpora.write_jsonl(name, records), "group_by": "lang"}


def repetitive(count=400):
    """Lines on both sides of the limit recur, with every kind of ending."""
    dice = random.Random(5)
    pool = [*junk.lines_of("\n".join(TEXTS[:90])), "", "x" * 15, "y" * 16, "é" * 8, "z" * 15 + "\r"]
    lines = [line.removesuffix("\n") for line in pool]

    def text():
        chosen = dice.choices(lines, k=dice.randint(1, 6))
        return "".join(line + dice.choice(["\n", "\n", "\r\n", "\n\n", ""]) for line in chosen)

    records = [{"text": text() or "a", "lang": dice.choice("abc")} for _ in range(count)]
    return records + records[:20]


def groups_in(output):
    with open(f"{output}/run.json") as file:
        groups = json.load(file)["groups"]
    return [(g["group"], g["documents"], g["bytes"], g["content_hash"]) for g in groups]


@pytest.mark.parametrize(
    "run", [{}, {"shard_size": "4KB", "workers": 3}, {"shard_size": "9KB", "work_dir": "work"}]
)
def test_lines_are_removed_as_defined_in_any_order_and_sharding(run):
    records = repetitive()
    expected = train(stored(junk.without_repeated_lines(records)), output="naive")
    random.Random(len(run)).shuffle(records)
    assert train(stored(records), run=run, deduplicate_lines=True, output="out") == expected
    assert groups_in("out") == groups_in("naive")


def test_a_work_folder_is_reused_only_for_the_same_lines():
    records, run = repetitive(), {"work_dir": "work", "shard_size": "20KB"}
    first, second = stored(records[:200], "a.jsonl"), stored(records[200:], "b.jsonl")
    for corpus, once in [([second], False), ([second], True), ([first, second], True)] * 2:
        expected = train(corpus, deduplicate_lines=once).files
        assert train(corpus, deduplicate_lines=once, run=run, output="out").files == expected
    with open("out/run.json") as file:
        assert "hashing lines" not in json.load(file)["seconds"]


def test_held_out_documents_take_no_line_from_training():
    records = repetitive()
    digest = xxhash.xxh3_128_intdigest
    kept = [record for record in records if digest(record["text"].encode()) >= 2**126]
    expected = train(stored(junk.without_repeated_lines(kept)))
    source = {"data": iter(records), "group_by": "lang"}
    assert train(source, deduplicate_lines=True, holdout=0.25) == expected


def test_a_document_with_a_count_is_as_many_copies():
    texts = Counter(record["text"] for record in repetitive())
    expected = train(iter(texts.elements()), deduplicate_lines=True).files
    pq.write_table(pa.table({"text": list(texts), "count": list(texts.values())}), "a.parquet")
    source = {"path": "a.parquet", "format": "counts"}
    assert train(source, deduplicate_lines=True).files == expected


@pytest.mark.parametrize("key", [{"deduplicate_lines": True}, {"min_documents": 2}])
def test_a_counts_file_reflects_the_lines_and_has_no_documents(key):
    path = stored(repetitive())["path"]
    call("count", "--corpus", path, "--set", "deduplicate_lines=true", "-o", "counts.parquet")
    with pytest.raises(InputError, match=f"holds words, not documents.*{next(iter(key))}"):
        train("counts.parquet", **key)
    assert train("counts.parquet") == train(path, deduplicate_lines=True)


def rare_leaves(tokenizer, texts, least, old=()):
    document = tokenizer.document
    counts = junk.documents_by_token(document, texts)
    exempt = {part for merge in document["model"].get("merges", ()) for part in merge}
    exempt |= {*old, *(token["content"] for token in document["added_tokens"])}
    learned = (t for t in tokenizer.vocab if not re.fullmatch(r"(##)?.|<0x..>", t, re.S))
    return [token for token in learned if counts[token] < least and token not in exempt]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"preset": "llama2"},
        {"preset": "bert-cased"},
        {"preset": "t5"},
        {"model": "unigram", "preset": "gpt2"},
        {"model": "wordlevel", "size": 300},
        {"model": "unigram", "preset": "gpt2", "objective": "fewest_tokens"},
        {"superwords": {"after": 800}},
        {"parity": {"after": 99}},
    ],
    ids=str,
)
def test_no_token_is_in_too_few_documents_and_the_size_is_exact(keys):
    keys, source = {"size": 1100} | keys, stored(RECORDS)
    assert rare_leaves(train(source, **keys), TEXTS, 4)
    tokenizer = train(source, min_documents=4, **keys)
    assert not rare_leaves(tokenizer, TEXTS, 4)
    assert len(tokenizer) == keys["size"]


@pytest.mark.parametrize("preset", ["gpt2", "llama2"])
def test_an_extension_keeps_its_base_and_adds_no_rare_token(preset):
    base = golden.english_base(preset)
    tokenizer = train(iter(TEXTS), extend={"base": base, "add": 600}, min_documents=4)
    assert tokenizer.vocab.items() >= base.vocab.items()
    assert len(tokenizer) == len(base) + 600
    assert not rare_leaves(tokenizer, TEXTS, 4, base.vocab)


def test_the_merges_are_those_of_the_definition(monkeypatch):
    monkeypatch.setattr(min_documents, "TOKENS_PER_SPARE", 2)
    keys = {"preset": "gpt2", "special_tokens": []}
    larger = train(iter(TEXTS), 1000 + 501, **keys).document
    found = train(iter(TEXTS), 1000, min_documents=5, **keys).document["model"]["merges"]
    assert list(map(tuple, found)) == junk.choose_merges(larger, TEXTS, 1000 - 256, 5)
    assert found != larger["model"]["merges"][: len(found)]


def test_each_size_is_as_if_alone_in_table_shards_too():
    source = stored(RECORDS)
    run = {"learn_shards": 3, "work_dir": "work"}
    train(source, [900, 1100], run, min_documents=4, output="out")
    for size in (900, 1100):
        assert isotok.Tokenizer.load(f"out/{size}") == train(source, size, min_documents=4)


@pytest.mark.cluster
@pytest.mark.usefixtures("shared_ray")
def test_ray_gives_the_same_tokenizer_and_audit():
    source = stored(repetitive())
    keys = {"deduplicate_lines": True, "min_documents": 3, "forbidden_tokens": FORBIDDEN}
    run = {"executor": "ray", "shard_size": "20KB", "learn_shards": 2}
    assert train(source, run=run, **keys).files == train(source, output="out", **keys).files
    audits = (
        call("audit", "out", "--json", "--set", f"run.executor={e}") for e in ("local", "ray")
    )
    assert len({audit.out for audit in audits}) == 1


def test_a_file_cut_into_shards_is_one_document(tmp_path):
    texts = ["".join(TEXTS[start:stop]) for start, stop in ((0, 140), (140, 143), (143, 300))]
    (tmp_path / "data").mkdir()
    for number, text in enumerate(texts):
        (tmp_path / f"data/{number}.txt").write_bytes(text.encode())
    expected = train(iter(texts), 1100, min_documents=2)
    assert train("data", 1100, {"shard_size": "4KB"}, min_documents=2) == expected
    assert expected != train("data", 1100)


def test_documents_without_weight_do_not_count():
    unused = {"data": TEXTS * 3, "weight": 0}
    expected = train(iter(TEXTS), 1100, min_documents=4)
    assert train([{"data": TEXTS}, unused], 1100, min_documents=4) == expected


def test_sizes_that_cannot_be_met():
    with pytest.raises(isotok.InputError, match=r"fills only.*min_documents"):
        train(iter(TEXTS[:30]), 900, min_documents=9)
    with pytest.warns(isotok.IsotokWarning, match="fills only"):
        short = train(iter(TEXTS[:30]), 900, min_documents=9, on_shortfall="warn")
    assert not rare_leaves(short, TEXTS[:30], 9)
    alphabet = sum(len(token) == 1 for token in train(iter(TEXTS), preset="llama2").vocab)
    with pytest.raises(ConfigError, match="too small"):
        train(iter(TEXTS), 256 + alphabet, preset="llama2", min_documents=2)


FORBIDDEN = ["er", " t", {"pattern": r"\p{Cyrillic}{3}"}]


def is_forbidden(text):
    return re.search("er|[ ▁]t|[\u0400-\u04ff]{3}", text)


def test_forbidden_pairs_are_passed_over_as_defined():
    tokenizer = train(iter(TEXTS[:25]), 340, special_tokens=[], forbidden_tokens=FORBIDDEN)
    counts = Counter(word for text in TEXTS[:25] for word in tokenizer.pipeline.words(text))
    naive = bpe.Bpe(byte_level=True, allows=lambda t: not is_forbidden(t.decode(errors="replace")))
    merges = tokenizer.document["model"]["merges"]
    assert list(map(tuple, merges)) == naive.train(counts, 340).merges


@pytest.mark.parametrize(
    "keys",
    [{"preset": name} for name in ("gpt2", "llama2", "bert-cased", "t5")]
    + [{"model": "unigram", "preset": "gpt2"}, {"model": "wordlevel"}]
    + [{"model": "unigram", "preset": "gpt2", "objective": "fewest_tokens"}],
    ids=str,
)
def test_no_learner_gives_a_forbidden_token(keys):
    def matches(tokenizer):
        tokens = tokenizer.vocab.keys() - {t["content"] for t in tokenizer.document["added_tokens"]}
        if tokenizer.pipeline.byte_level:
            tokens = {unspell(token).decode(errors="replace") for token in tokens}
        return list(filter(is_forbidden, tokens))

    assert matches(train(iter(TEXTS), 1100, **keys))
    drops_spaces = keys in ({"preset": "bert-cased"}, {"model": "wordlevel"})
    entries = [entry for entry in FORBIDDEN if entry != " t" or not drops_spaces]
    tokenizer = train(iter(TEXTS), 1100, forbidden_tokens=entries, **keys)
    assert (matches(tokenizer), len(tokenizer)) == ([], 1100)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"forbidden_tokens": [{"pattern": "a*"}]}, "need a character"),
        ({"forbidden_tokens": [{"pattern": "(a"}]}, "forbidden_tokens"),
        ({"forbidden_tokens": [None]}, "needs quotes"),
        ({"forbidden_tokens": [2024]}, "in quotes"),
        ({"forbidden_tokens": "a", "compat": "huggingface"}, "no forbidden_tokens"),
        ({"min_documents": 2, "compat": "huggingface"}, "no min_documents"),
    ],
)
def test_what_cannot_work_is_refused(keys, message):
    with pytest.raises(ConfigError, match=message):
        train(iter(TEXTS), **keys)
