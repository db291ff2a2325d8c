"""`isotok diff`, checked against what `tokenizers` says of the same two files."""

import json
from pathlib import Path

import pytest
import tokenizers

import isotok
from tests.helpers import corpora
from tests.helpers.command_line import call


def train(output, **keys):
    keys = {"corpus": "docs.jsonl", "vocab_size": 400, "run": {"executor": "local"}} | keys
    isotok.train(keys, output=output)
    return tokenizers.Tokenizer.from_file(f"{output}/tokenizer.json")


def diff(*arguments, expect=1):
    return json.loads(call("diff", *arguments, "--json", expect=expect).out)


def test_the_same_documents_stored_otherwise_are_no_difference(rows):
    corpora.write_jsonl("other.jsonl", rows[::-1])
    train("a")
    train("b", corpus={"path": "other.jsonl", "weight": 1}, min_frequency=0, run={"workers": 1})
    assert call("diff", "a", "b").out == "a and b are equal.\n"
    Path("b/tokenizer.json").write_text(
        json.dumps(json.loads(Path("b/tokenizer.json").read_bytes()))
    )
    call("diff", "a", "b")


def test_tokens_moves_and_documents_are_counted_as_tokenizers_has_them(rows):
    source = {"path": "docs.jsonl", "group_by": "lang", "name": "web"}
    a = train("a", corpus=source)
    Path("ru.txt").write_text("щщщщ " * 500, "utf-8")
    b = train("b", corpus=[source | {"weight": 2}, "ru.txt"])
    texts = [row["text"] for row in rows] + ["q", "7"]
    corpora.write_jsonl("trial.jsonl", [{"text": text} for text in texts])
    report = diff("a", "b", "--data", "trial.jsonl")
    ours, theirs, vocabulary = a.get_vocab(), b.get_vocab(), report["vocabulary"]
    assert sum(map(len, vocabulary["gained"].values())) == len(theirs.keys() - ours.keys())
    assert sum(map(len, vocabulary["lost"].values())) == len(ours.keys() - theirs.keys()) > 0
    assert "щщ" in vocabulary["gained"]["Cyrillic"]
    moves = {(ours[t], theirs[t]) for t in ours.keys() & theirs.keys() if ours[t] != theirs[t]}
    assert {(move["a"], move["b"]) for move in vocabulary["moved"]} == moves != set()
    ids = [(a.encode(text).ids, b.encode(text).ids) for text in texts]
    changed = sum(x != y for x, y in ids)
    assert 0 < changed < len(texts)
    assert report["data"] == {
        "documents": len(texts),
        "changed": changed,
        "tokens_a": sum(len(x) for x, _ in ids),
        "tokens_b": sum(len(y) for _, y in ids),
        "share": changed / len(texts),
    }
    assert [(s["change"], s["options"]) for s in report["sources"]] == [
        ("options", [{"key": "weight", "a": None, "b": "2"}]),
        ("only in b", []),
    ]


def test_a_config_selects_the_documents_and_its_weights_play_no_part(rows):
    train("a")
    train("b", vocab_size=350)
    texts = sorted({row["text"] for row in rows})
    corpora.write_jsonl("plain.jsonl", [{"text": text} for text in texts])
    corpora.write_jsonl("twice.jsonl", [{"body": text} for text in texts * 2])
    source = {"path": "twice.jsonl", "field": "body", "weight": 3}
    Path("trial.yaml").write_text(json.dumps({"corpus": source, "deduplicate": True}))
    expected = diff("a", "b", "--data", "plain.jsonl")["data"]
    assert expected["documents"] == len(texts) and expected["changed"] > 0
    assert diff("a", "b", "--config", "trial.yaml")["data"] == expected
    every_copy = diff("a", "b", "--config", "trial.yaml", "--set", "deduplicate=false")["data"]
    assert every_copy["documents"] == 2 * len(texts)


def test_a_large_document_counts_once_whatever_the_two_pipelines(rows):
    a, b = train("a"), train("b", preset="llama2", vocab_size=900)
    text = "\n".join(row["text"] for row in rows)
    Path("one.txt").write_bytes(text.encode())
    report = diff("a", "b", "--data", "one.txt", "--set", "run.shard_size=1KB")
    counts = [len(side.encode(text, add_special_tokens=False)) for side in (a, b)]
    assert list(report["data"].values()) == [1, 1, *counts, 1.0]
    assert report["sources"] == []
    assert {"key": "roles.eos", "a": "<|endoftext|>", "b": "</s>"} in report["options"]
    assert report["vocabulary"]["kept"] > 256


@pytest.mark.parametrize("model", ["BPE", "WordPiece", "Unigram"])
def test_it_takes_tokenizers_that_others_trained(rows, model):
    for name, size in {"a": 500, "b": 600}.items():
        other = tokenizers.Tokenizer(getattr(tokenizers.models, model)())
        other.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        other.normalizer = tokenizers.normalizers.Lowercase() if name == "b" else None
        trainer = getattr(tokenizers.trainers, f"{model.replace('BPE', 'Bpe')}Trainer")
        settings = {"vocab_size": size, "special_tokens": ["[UNK]"], "show_progress": False}
        other.train_from_iterator([row["text"] for row in rows], trainer(**settings))
        other.save(f"{name}.json")
    call("diff", "a.json", "a.json")
    report = diff("a.json", "b.json")
    assert {"key": "normalizer", "a": None, "b": {"type": "Lowercase"}} in report["options"]
    assert (report["sources"], report["same_words"]) == (None, None)
    train("ours")
    assert "only if both folders have a run.json" in call("diff", "ours", "b.json", expect=1).out


def test_a_difference_with_the_same_tokens_is_still_explained():
    train("a")
    train("b", chat_template="\x1b[2J{{ a }}")
    said = call("diff", "a", "b", expect=1).out
    assert "chat_template: (not set) ->" in said
    assert "\x1b" not in said
    document = json.loads(Path("a/tokenizer.json").read_bytes())
    merges = document["model"]["merges"]
    merges[-2:] = merges[:-3:-1]
    document["added_tokens"][0]["lstrip"] = True
    Path("c.json").write_text(json.dumps(document))
    vocabulary = diff("a", "c.json")["vocabulary"]
    assert vocabulary["first_different_merge"] == len(merges) - 2
    assert vocabulary["reflagged"] == [document["added_tokens"][0]["content"]]
