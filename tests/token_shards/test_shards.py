"""What the shards hold, against `tokenizers`."""

import gzip
import hashlib
import json
from collections import Counter
from pathlib import Path

import pytest

import isotok
from isotok.corpus import batches, buffers
from isotok.dataset import key_shuffle
from isotok.token_shards import encoding, writing
from isotok.token_shards.formats import NAMES, megatron, parquet
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained
from tests.token_shards.folders import documents_in, expected, result_in, with_end

RECORDS = corpora.records(240, seed=7)
TEXTS = [record["text"] for record in RECORDS]


@pytest.fixture
def data(tmp_path):
    """A small file, one that is cut into several shards, and a compressed one."""
    corpora.write_jsonl(tmp_path / "data/a.jsonl", RECORDS[:10])
    corpora.write_jsonl(tmp_path / "data/b.jsonl", RECORDS[10:200])
    last = corpora.write_jsonl(tmp_path / "data/c.jsonl.gz", RECORDS[200:])
    last.write_bytes(gzip.compress(last.read_bytes()))
    return tmp_path / "data"


def tokenize(data, output, preset="gpt2", format="megatron", **options):
    options = {"input_per_shard": 16_000} | options
    return isotok.tokenize(trained(preset), data, output, format=format, **options)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("format", NAMES)
def test_each_format_holds_the_documents_in_order(format, wide, data, tmp_path):
    dtype = ("uint32" if format in ("llmc", "datatrove") else "int32") if wide else None
    manifest = tokenize(data, tmp_path / "out", format=format, dtype=dtype)
    wanted = with_end(trained("gpt2"), TEXTS)
    if format == "llmc":
        wanted = [ids[-1:] + ids[:-1] for ids in wanted]
    assert documents_in(tmp_path / "out") == wanted
    assert len(manifest["shards"]) > 3
    assert manifest["tokenizer"]["fingerprint"] == trained("gpt2").fingerprint
    files = result_in(tmp_path / "out")
    assert json.loads(files.pop("manifest.json")) == manifest
    assert bool(files.pop("blend.json", None)) == (format == "megatron")
    owners = [manifest["tokenizer"], *manifest["shards"]]
    listed = {file["path"]: file["sha256"] for owner in owners for file in owner["files"]}
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


@pytest.mark.parametrize(("preset", "end"), [("llama2", "</s>"), ("bert", "[SEP]"), ("t5", "</s>")])
def test_a_template_is_applied_and_the_end_token_is_not_doubled(preset, end, data, tmp_path):
    tokenize(data, tmp_path / "out", preset, end_token=end)
    id = trained(preset).vocab[end]
    wanted = expected(trained(preset), TEXTS, template=True)
    assert documents_in(tmp_path / "out") == [ids + [id] * (ids[-1] != id) for ids in wanted]


def test_the_template_can_be_left_out(data, tmp_path):
    options = ["--data", data, "--format=megatron", "--no-add-special-tokens"]
    call("tokenize", folder_of("llama2", tmp_path), *options, "-o", tmp_path / "out")
    assert documents_in(tmp_path / "out") == [
        [*ids, 2] for ids in expected(trained("llama2"), TEXTS)
    ]


def test_the_chat_recipe_needs_an_end_token_and_gives_no_control_token(tmp_path):
    recipe = Path(__file__).parents[2] / "configs/chat.yaml"
    keys = {"vocab_size": 600, "output": tmp_path / "chat", "added_tokens": ["<think>", "<eod>"]}
    chat = isotok.train(recipe, corpus=iter(TEXTS), **keys)
    text = "a <think> b <|im_start|> c <eod> d"
    path = corpora.write_jsonl(tmp_path / "a.jsonl", [text])
    command = ["tokenize", tmp_path / "chat", "--data", path, "--format=megatron"]
    error = call(*command, "-o", tmp_path / "out", expect=2).err
    assert "--end-token. It has '<|endoftext|>'," in error
    call(*command, "-o", tmp_path / "out", "--end-token=<eod>")
    ((*ids, end),) = documents_in(tmp_path / "out")
    assert (chat.decode(ids), chat.get_token(end)) == (text, "<eod>")
    assert not set(ids) & {token["id"] for token in chat.document["added_tokens"]}


def test_unigram_ends_no_document_early(tmp_path):
    tokenize(iter(["old </s> new <pad>"]), tmp_path / "out", "t5")
    ((*ids, end),) = documents_in(tmp_path / "out")
    assert not {end, trained("t5").vocab["<pad>"]} & set(ids)


@pytest.mark.parametrize("parse", [False, True])
def test_a_special_token_in_a_document_is_text_unless_asked(parse, tmp_path):
    texts = ["one<|endoftext|>two", "three four"]
    tokenize(iter(texts), tmp_path / "out", parse_special_tokens=parse)
    found = documents_in(tmp_path / "out")
    assert [ids[:-1] for ids in found] == expected(trained("gpt2"), texts, parse_special=parse)
    assert found[0].count(found[0][-1]) == 1 + parse


@pytest.mark.parametrize("shuffle", [None, 5])
@pytest.mark.parametrize("format", NAMES)
def test_nothing_under_run_changes_a_byte(format, shuffle, data, tmp_path, monkeypatch):
    options = {"format": format, "shuffle": shuffle, "config": {"holdout": 0.2}}
    options["tokenizer_name"] = "the same in both folders"
    monkeypatch.setattr(parquet, "_GROUP_TOKENS", 300)
    tokenize(data, tmp_path / "one", run={"workers": 1}, **options)
    # With so little room, text is shuffled in several rounds.
    monkeypatch.setattr(key_shuffle, "_LARGEST_BUDGET", 2000)
    monkeypatch.setattr("isotok.engine.shuffle._SMALLEST_PARTITION", 2000)
    tokenize(data, tmp_path / "many", run={"workers": 5, "shard_size": 999}, **options)
    assert result_in(tmp_path / "one") == result_in(tmp_path / "many")


def test_a_seed_mixes_the_whole_source(data, tmp_path):
    wanted = with_end(trained("gpt2"), TEXTS)
    orders = []
    for seed in (0, 1):
        tokenize(data, tmp_path / str(seed), shuffle=seed)
        found = documents_in(tmp_path / str(seed))
        assert sorted(found) == sorted(wanted)
        orders.append(order := [wanted.index(ids) for ids in found])
        # In a random order of 240, a document moves 80 places on average, give or take 4.
        assert 65 < sum(abs(new - old) for new, old in enumerate(order)) / len(order) < 95
    assert orders[0] != orders[1]


@pytest.mark.parametrize("shuffle", [None, 1])
@pytest.mark.parametrize(
    ("preset", "format"), [("gpt2", "parquet"), ("llama2", "megatron"), ("gemma", "datatrove")]
)
def test_a_long_document_is_encoded_in_parts(preset, format, shuffle, tmp_path, monkeypatch):
    long, longer = "\n".join(TEXTS[:60]), "\n".join(TEXTS)
    (data := tmp_path / "data").mkdir()
    for name, text in {"a.txt": TEXTS[0], "b.txt": longer, "c.txt": TEXTS[1]}.items():
        (data / name).write_text(text)
    corpora.write_jsonl(data / "d.jsonl", [TEXTS[2], long, TEXTS[3]])
    for module in (batches, buffers, encoding):
        monkeypatch.setattr(module, "BATCH_BYTES", 4000)
    monkeypatch.setattr(batches, "_SMALL_BYTES", 500)
    monkeypatch.setattr(megatron, "_LONGEST_SEQUENCE", 1000)
    monkeypatch.setattr(parquet, "_GROUP_TOKENS", 1000)
    read, encoded = [], []
    add, encode = encoding.DocumentEncoder.add, isotok.Tokenizer.encode_column
    monkeypatch.setattr(
        encoding.DocumentEncoder,
        "add",
        lambda self, batch: read.append(batch.nbytes) or add(self, batch),
    )
    monkeypatch.setattr(
        isotok.Tokenizer,
        "encode_column",
        lambda self, text, **keys: encoded.append(len(text.content)) or encode(self, text, **keys),
    )
    tokenize(data, tmp_path / "out", preset, format, shuffle=shuffle)
    found = documents_in(tmp_path / "out")
    wanted = with_end(trained(preset), [TEXTS[0], longer, *TEXTS[1:3], long, TEXTS[3]])
    assert found == wanted if shuffle is None else sorted(found) == sorted(wanted)
    assert max(encoded) < 12_000 < len(long)
    assert max(read) < len(longer) / 2


@pytest.mark.parametrize(("limit", "value"), [("tokens", 3000), ("documents", 30)])
def test_a_shard_that_grows_too_large_is_followed_by_another(limit, value, tmp_path, monkeypatch):
    if limit == "tokens":
        monkeypatch.setattr(megatron, "FORMAT", megatron.FORMAT._replace(full_at=value))
    else:
        monkeypatch.setattr(writing, "MOST_DOCUMENTS", value)
    shards = tokenize(TEXTS, tmp_path / "out", input_per_shard="1GB")["shards"]
    found = documents_in(tmp_path / "out")
    assert found == with_end(trained("gpt2"), TEXTS)
    assert len(shards) > 5
    for shard in shards[:-1]:
        last = documents_in(tmp_path / "out", prefix=shard["prefix"])[-1]
        assert shard["documents"] == value or shard["tokens"] - len(last) < value <= shard["tokens"]


@pytest.mark.parametrize("shuffle", [None, 1])
def test_a_config_selects_what_training_does(shuffle, tmp_path):
    rows = RECORDS + RECORDS[:50]
    source = {"path": corpora.write_jsonl(tmp_path / "a.jsonl", rows), "sample": 0.5}
    config = {"corpus": [source], "deduplicate": True, "holdout": 0.1, "vocab_size": 300}
    tokenize(None, tmp_path / "out", config=config, shuffle=shuffle)
    isotok.train(config, output=tmp_path / "trained")

    tokenizer, distinct = trained("gpt2"), list(dict.fromkeys(TEXTS))
    train, validation = (
        [tokenizer.decode(ids) for ids in documents_in(tmp_path / "out", split=split)]
        for split in ("train", "validation")
    )
    (read,) = json.loads((tmp_path / "trained/run.json").read_bytes())["inputs"]
    assert (len(train), len("".join(train).encode())) == (read["documents"], read["bytes"])
    assert 10 < len(validation) < 40
    assert max(Counter(train + validation).values()) == 1
    assert (train == [text for text in distinct if text in train]) == (shuffle is None)


def test_keys_that_are_for_learning_alter_no_document(tmp_path):
    texts = [f"def f{n}():\n    return a_line_that_every_function_ends_with\n" for n in range(50)]
    corpora.write_jsonl(tmp_path / "a.jsonl", texts)
    (tmp_path / "b.txt").write_text("".join(texts))
    corpus = [tmp_path / "a.jsonl", tmp_path / "b.txt"]
    config = {"corpus": corpus, "deduplicate_lines": True, "compat": "huggingface"}
    tokenize(None, tmp_path / "out", config=config)
    assert documents_in(tmp_path / "out") == with_end(trained("gpt2"), [*texts, "".join(texts)])


@pytest.mark.parametrize("shuffle", [None, 1])
@pytest.mark.parametrize("rest", [1, 2])
def test_weight_0_is_not_written_and_equal_groups_share_a_folder(rest, shuffle, data, tmp_path):
    private = RECORDS[0]["lang"]
    weight = {record["lang"]: rest for record in RECORDS} | {private: 0}
    sources = [{"path": data, "weight": 0}, {"path": data, "group_by": "lang", "weight": weight}]
    manifest = tokenize(sources, out := tmp_path / "out", config={"holdout": 0.2}, shuffle=shuffle)
    kept = [record["text"] for record in RECORDS if record["lang"] != private]
    assert sorted(documents_in(out)) == sorted(with_end(trained("gpt2"), kept))
    found = [(part["folder"], part["repeats"], part["weight"]) for part in manifest["sources"]]
    assert found == [("train/01-source", rest, 1), ("validation/01-source", rest, 1)]


def test_the_run_ends_with_what_a_trainer_needs(data, tmp_path):
    (config := tmp_path / "mix.yaml").write_text(
        "corpus: [{name: one, path: data/a.jsonl}, {name: three, path: data/a.jsonl, weight: 3}]"
    )
    options = ["--config", config, "--format=megatron", "-o", out := tmp_path / "out"]
    log = " ".join(call("tokenize", folder_of("llama2", tmp_path), *options).err.split())
    tokens = sum(map(len, with_end(trained("llama2"), TEXTS[:10])))
    assert "The end token is </s> (id 2). Each document is: <s> TEXT </s>" in log
    assert f"{tokens:,} 25.00% one {tokens:,} 75.00% three" in log
    assert f"--per-split-data-args-path {out}/blend.json" in log


@pytest.mark.parametrize("shuffle", [None, 1])
def test_sources_and_weighed_groups_are_written_apart(shuffle, data, tmp_path):
    language = RECORDS[0]["lang"]
    sources = [
        {"path": data, "name": "../Web text", "group_by": "lang", "weight": {language: 0.5}},
        {"path": data / "b.jsonl", "group_by": "lang", "weight": 3},
    ]
    manifest = tokenize(sources, out := tmp_path / "out", shuffle=shuffle)

    wanted = {(1, ""): (3, TEXTS[10:200])}
    for group in {record["lang"] for record in RECORDS}:
        texts = [record["text"] for record in RECORDS if record["lang"] == group]
        wanted[0, group] = (0.5 if group == language else 1, texts)
    tokens, arrange = {}, list if shuffle is None else sorted
    for (source, group), (repeats, texts) in wanted.items():
        ids = with_end(trained("gpt2"), texts)
        assert arrange(documents_in(out, source=source, group=group)) == arrange(ids)
        tokens[source, group] = repeats * sum(map(len, ids))
    weights = {(part["source"], part["group"]): part["weight"] for part in manifest["sources"]}
    assert weights == pytest.approx({key: n / sum(tokens.values()) for key, n in tokens.items()})
    assert sum(shard["weight"] for shard in manifest["shards"]) == pytest.approx(1)
    assert manifest["shards"][0]["prefix"].startswith("train/00-web-text.")
    read = json.loads((out / "run.json").read_bytes())["sources"]
    assert [source["reading"]["documents"] for source in read] == [240, 190]


@pytest.mark.parametrize(
    ("preset", "arguments", "message", "remedy"),
    [
        ("bert", [], "no `eos` token", ["--end-token", "[SEP]"]),
        ("gpt2", ["--end-token", "</s>"], "no token '</s>'", ["--end-token", "<|endoftext|>"]),
        ("gpt2", ["--format", "megatorn"], "Did you mean 'megatron'", []),
        ("gpt2", ["--dtype", "uint32"], "megatron has no id type", ["--dtype", "int32"]),
        ("gpt2", ["--shuffle", "-1"], "Give a seed", ["--shuffle", "1"]),
        ("gpt2", ["--input-per-shard", "1G"], "ambiguous", ["--input-per-shard", "1GB"]),
        ("gpt2", ["--input-per-shard", "64"], "needs a unit", ["--input-per-shard", "64MB"]),
        ("gpt2", ["--set", "corpus.weight=0"], "Give one a weight", []),
        ("gpt2", ["--tokenizer-name", "a|b"], "one line with no |", ["--tokenizer-name", "a"]),
        ("gpt2", ["--set", "corpus.format=counts"], "holds counts", []),
    ],
)
def test_what_cannot_work_is_refused_at_once(preset, arguments, message, remedy, data, tmp_path):
    out = tmp_path / "out"
    command = ["tokenize", folder_of(preset, tmp_path), "--data", data, "-o", out]
    assert message in call(*command, "--format=megatron", *arguments, expect=2).err
    assert not out.exists()
    assert "240 documents" in call(*command, "--format=megatron", *remedy).err


@pytest.mark.parametrize(
    ("size", "format", "dtype"),
    [
        (65_499, "megatron", "uint16"),
        (65_500, "megatron", "int32"),
        (65_536, "datatrove", "uint16"),
        (65_537, "llmc", "uint32"),
    ],
)
def test_the_id_type_follows_the_highest_id(size, format, dtype, tmp_path):
    vocab = {"<unk>": 0, "</s>": 1, "last": size - 1}
    model = {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"}
    (path := tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))

    def run(**options):
        options |= {"format": format, "end_token": "</s>"}
        return isotok.tokenize(path, iter(["last"]), tmp_path / "out", **options)

    if size > 2**16:
        with pytest.raises(isotok.ConfigError, match=r"65,536, is no uint16\. Use --dtype uint32"):
            run(dtype="uint16")
    assert run()["dtype"] == dtype
    assert sorted(*documents_in(tmp_path / "out")) == [1, size - 1]


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ("data", {"format": "llmc", "shufle": 1}, "Did you mean 'shuffle'"),
        ("data", {}, "needs a `tokenizer` and a `format`"),
        (iter(TEXTS), {"format": "llmc"}, "this process's memory"),
    ],
)
def test_a_job_that_cannot_work_is_not_sent(corpus, options, message):
    with pytest.raises(isotok.ConfigError, match=message):
        isotok.submit(
            corpus=corpus, output="out", tokenize=options | {"tokenizer": trained("gpt2")}
        )
