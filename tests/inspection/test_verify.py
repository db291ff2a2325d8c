"""`isotok verify`: that it passes what is sound, and finds each kind of damage."""

import json

import pytest

from isotok.config.sources import Source
from isotok.formats import exports
from isotok.inspection.verify.differences import is_tie
from isotok.inspection.verify.samples import read_samples
from tests.helpers import corpora, tokenizers_1
from tests.helpers import peer_tokenizers as peers
from tests.helpers.command_line import call, spawn
from tests.helpers.trained import checks, folder_of, train, trained


@pytest.fixture(autouse=True)
def llama_only_where_marked(request, monkeypatch):
    if not request.node.get_closest_marker("runtimes"):
        monkeypatch.setenv("PATH", "")


@pytest.fixture
def data(tmp_path):
    return corpora.write_jsonl(tmp_path / "data.jsonl", corpora.records(40, seed=5))


@pytest.mark.parametrize(
    ("preset", "others"),
    [
        ("gpt2", ["tiktoken"]),
        ("llama2", ["sentencepiece", "gigatoken"]),
        ("t5", ["sentencepiece"]),
        ("bert", []),
    ],
)
def test_a_sound_folder(preset, others, tmp_path, data):
    folder = folder_of(preset, tmp_path)
    for arguments in ([], ["--data", data]):
        outcome = call("verify", folder, *arguments)
        assert checks(outcome, "ok") == ["manifest", "tokenizers", "transformers", *others]
        assert "llama-tokenize is not on PATH" in outcome.out
    assert "the same ids on 40 texts" in outcome.out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer_config.json", "{}", "tokenizer_config.json has changed"),
        ("tokenizer_config.json", None, "tokenizer_config.json is missing"),
        ("manifest.json", '{"format": "isotok-manifest", "for', "manifest.json is damaged"),
        ("manifest.json", "", "manifest.json is damaged"),
    ],
)
def test_damage_fails_the_manifest(name, content, message, tmp_path):
    path = folder_of("words", tmp_path) / name
    path.unlink() if content is None else path.write_text(content)
    outcome = call("verify", path.parent, expect=1)
    assert "manifest" in checks(outcome, "failed") and message in outcome.out


def test_a_stale_export_shows_its_first_difference(tmp_path):
    folder = folder_of("gpt2", tmp_path)
    for name, content in exports.render("tiktoken", train("gpt2", vocab_size=257).parsed).items():
        (folder / name).write_bytes(content)
    (tmp_path / "a.txt").write_text("1.st")
    outcome = call("verify", folder, "--data", tmp_path / "a.txt", expect=1)
    assert "a.txt, at token 2" in outcome.out
    assert not any(part in outcome.out for part in ("'1.'", "'st'", "115 "))
    outcome = call("verify", folder, "--data", tmp_path / "a.txt", "--quote", expect=1)
    assert checks(outcome, "failed") == ["tiktoken"]
    ours = f"isotok: {trained('gpt2').get_id('st')} 'st'"
    for part in ("a.txt, at token 2", "after:  '1.'", "text:   'st'", ours, "115 's'  116 't'"):
        assert part in outcome.out


def test_a_model_folder_whose_config_makes_transformers_rebuild_the_pipeline(tmp_path):
    folder = folder_of("multilingual", tmp_path)
    (folder / "config.json").write_text(json.dumps({"model_type": "qwen2"}))
    outcome = call("verify", folder, expect=1)
    assert checks(outcome, "failed") == ["transformers"] and "Qwen2Tokenizer" in outcome.out


def test_a_file_from_elsewhere(tmp_path):
    peers.pair("roberta")[1].save(str(tmp_path / "theirs.json"))
    outcome = call("verify", tmp_path / "theirs.json")
    assert "manifest" in checks(outcome, "skipped") and "tokenizers" in checks(outcome, "ok")


def test_only_a_split_of_equal_score_is_a_tie():
    vocab = [["?", 0.0], ["a", -1.0], ["aa", -1.5], ["b", -1.0]]
    tokenizer = peers.ours_of({"model": {"type": "Unigram", "unk_id": 0, "vocab": vocab}})
    assert is_tie([3, 1, 2], [3, 2, 1], tokenizer)
    assert not is_tie([1, 2], [1, 1, 1], tokenizer)
    assert not is_tie([1, 3], [3, 1], tokenizer)
    assert not is_tie([2, 3, 1, 1], [1, 1, 3, 2], tokenizer)


def test_samples_come_from_every_file_and_all_over_a_large_one(tmp_path):
    (folder := tmp_path / "texts").mkdir()
    corpora.write_jsonl(folder / "large.jsonl", [f"{row:06} " * 20 for row in range(5000)])
    (folder / "small.txt").write_text("small")
    samples = read_samples([Source(path=str(folder))], 9000, trained("gpt2"))
    assert sum(len(sample.text) for sample in samples) == 9000
    assert samples[0] == ("small", str(folder / "small.txt"))
    assert {sample.text[:3] for sample in samples[1:]} >= {f"{i:03}" for i in range(5)}


def test_bad_data(tmp_path, data):
    folder = folder_of("words", tmp_path)
    assert "lang" in call("verify", folder, "--data", data, "--field", "body", expect=2).err
    (tmp_path / "empty.txt").touch()
    assert "no text" in call("verify", folder, "--data", tmp_path / "empty.txt", expect=2).err


@pytest.mark.runtimes
@pytest.mark.parametrize("preset", ["multilingual", "llama2"])
def test_with_llama_cpp(preset, tmp_path):
    assert "llama.cpp" in checks(call("verify", folder_of(preset, tmp_path)), "ok")


@pytest.mark.runtimes
@pytest.mark.parametrize("preset", ["llama3", "bert"])
def test_with_tokenizers_1(preset, tmp_path):
    outcome = spawn("verify", folder_of(preset, tmp_path), env=tokenizers_1.environment())
    assert "tokenizers     ok       1." in outcome.out


@pytest.mark.hub
def test_a_name_on_the_hub():
    outcome = call("verify", "google-t5/t5-small")
    assert checks(outcome, "ok") == ["tokenizers", "transformers", "sentencepiece"]
