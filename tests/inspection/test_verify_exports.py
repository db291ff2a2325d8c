"""`isotok verify` finds an export that is out of date, and says why Unigram's ids differ."""

import json
import re

import pytest
import sentencepiece

import isotok
from isotok.formats import exports
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import checks, train

SLOTS = ["<unk>", *(f"<|slot_{number}|>" for number in range(128))]
WITH_LLAMA = pytest.param("gpt2", "gguf", "llama.cpp", marks=pytest.mark.runtimes)


@pytest.fixture(autouse=True)
def llama_only_where_marked(request, monkeypatch):
    if not request.node.get_closest_marker("runtimes"):
        monkeypatch.setenv("PATH", "")


@pytest.mark.parametrize("change", ["renamed", "smaller"])
@pytest.mark.parametrize(
    ("preset", "export", "library"),
    [("gpt2", "tiktoken", "tiktoken"), ("llama2", "sentencepiece", "sentencepiece"), WITH_LLAMA],
)
def test_a_stale_export_fails_whatever_the_data(preset, export, library, change, tmp_path):
    keys = {"special_tokens": SLOTS, "special_position": "first", "vocab_size": 700}
    keys["corpus"] = corpora.documents(10, languages=("en",))
    train(preset, **keys).save(folder := tmp_path / "out")
    renamed = {"special_tokens": [token.replace("slot_64", "tool") for token in SLOTS]}
    old = train(preset, **keys | (renamed if change == "renamed" else {"vocab_size": 699}))
    for name, content in exports.render(export, old.parsed).items():
        (folder / name).write_bytes(content)
    (tmp_path / "a.txt").write_text("a")
    outcome = call("verify", folder, "--data", tmp_path / "a.txt", expect=1)
    assert checks(outcome, "failed") == [library]


def test_every_added_token_is_tried(tmp_path):
    keys = {"special_tokens": SLOTS, "corpus": ["a"], "vocab_size": 385, "export": "tiktoken"}
    train("gpt2", output=str(tmp_path), **keys)
    settings = json.loads((path := tmp_path / "tokenizer.tiktoken.json").read_text())
    del settings["special_tokens"]["<|slot_64|>"]
    path.write_text(json.dumps(settings))
    outcome = call("verify", tmp_path, expect=1)
    assert "tiktoken" in checks(outcome, "failed") and "<|slot_64|>" in outcome.out


def test_rounding_is_not_called_a_tie(tmp_path):
    vocab = [["?", 0.0], ["▁", -9.0], ["a", -9.0], ["b", -9.0], ["c", -9.0]]
    vocab += [["ab", -9.0 + 2**-12], ["bc", -9.0]]
    added = [{"id": 0, "content": "?", "special": True}]
    spaces = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocab}
    document = {"model": model, "normalizer": spaces, "added_tokens": added}
    (path := tmp_path / "unigram.json").write_text(json.dumps(document))
    ours = isotok.Tokenizer.load(path)
    (raw,) = exports.render("sentencepiece", ours.parsed).values()
    theirs = sentencepiece.SentencePieceProcessor(model_proto=raw)
    texts = ["abc", "abc " * 3000]
    assert [list(ours.encode(text).ids) == theirs.encode(text) for text in texts] == [True, False]
    data = corpora.write_jsonl(tmp_path / "data.jsonl", texts)
    said = call("verify", path, "--data", data).out
    assert re.search(r"sentencepiece .* on 1 \(50.0%\) where its rounded sums", said)
    assert "equal score" not in said
