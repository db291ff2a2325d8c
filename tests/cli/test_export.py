"""`isotok export`: where its files go."""

import pytest

from isotok.formats import exports
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder_of("gpt2", tmp_path)


@pytest.mark.parametrize(
    ("name", "output", "paths"),
    [
        ("tiktoken", "new", ["new/tokenizer.tiktoken", "new/tokenizer.tiktoken.json"]),
        ("tiktoken", "new/my.tiktoken", ["new/my.tiktoken", "new/my.tiktoken.json"]),
        ("gguf", "my.gguf", ["my.gguf"]),
        ("gguf", "v1.2/", ["v1.2/tokenizer.gguf"]),
        ("vocab", "new/my.json", ["new/my.json", "new/merges.txt"]),
    ],
)
def test_a_folder_or_the_main_file(folder, tmp_path, name, output, paths):
    assert call("export", folder, "--to", name, "-o", output).out.split() == paths
    expected = exports.render(name, trained("gpt2").parsed)
    assert [(tmp_path / path).read_bytes() for path in paths] == list(expected.values())


def test_nothing_is_replaced_unasked(folder, tmp_path):
    (tmp_path / "merges.txt").write_text("mine")
    command = "export", folder, "--to", "vocab", "-o", "."
    assert "--force" in call(*command, expect=2).err
    assert (tmp_path / "merges.txt").read_text() == "mine"
    assert not (tmp_path / "vocab.json").exists()
    call(*command, "--force")
    assert (tmp_path / "merges.txt").read_text().startswith("#version")
    call(*command)


def test_gguf_names_its_split(folder):
    assert '"gpt-2"' in call("export", folder, "--to", "gguf", "-o", "new").err


@pytest.mark.parametrize(
    ("name", "output", "message"),
    [
        ("onnx", "new", "Choose from tiktoken"),
        ("sentencepiece", "new", "not at byte level"),
        ("vocab", "merges.txt", "also writes merges.txt"),
        ("gguf", "gpt2/tokenizer.json/x", "Cannot write"),
    ],
)
def test_refusals(folder, tmp_path, name, output, message):
    assert message in call("export", folder, "--to", name, "-o", output, expect=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["gpt2"]
