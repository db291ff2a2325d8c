"""`isotok encode` and `isotok decode`."""

import io
import json
import re

import pytest
import tokenizers

from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, trained

TEXT = "Stop [bold]it[/] \x1b[2J\n\tབ"


@pytest.fixture
def folder(tmp_path):
    return folder_of("llama3", tmp_path)


def feed(monkeypatch, raw):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))


def test_ids_and_back(folder):
    expected = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(TEXT).ids
    ids = call("encode", folder, TEXT, "--ids").out.split()
    assert ids == list(map(str, expected))
    assert call("decode", folder, *ids).out == f"{TEXT}\n"
    kept = call("decode", folder, expected, "--keep-special-tokens")
    assert kept.out == f"<|begin_of_text|>{TEXT}\n"


def test_json_has_the_offsets(folder):
    tokens = json.loads(call("encode", folder, "a b", "--json", "--no-add-special-tokens").out)
    assert [(t["value"], t["offset"], t["length"]) for t in tokens] == [("a", 0, 1), ("Ġb", 1, 2)]


def test_special_tokens_can_be_plain_text(folder):
    flags = "--ids", "--no-add-special-tokens"
    assert len(call("encode", folder, "<|end_of_text|>", *flags).out.split()) == 1
    plain = call("encode", folder, "<|end_of_text|>", *flags, "--no-parse-special-tokens")
    assert call("decode", folder, plain.out).out == "<|end_of_text|>\n"


def test_each_id_stands_under_its_piece_and_the_text_commands_nothing(folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    *rows, total = call("encode", folder, TEXT, "--no-add-special-tokens").out.splitlines()
    ids = trained("llama3").encode(TEXT, add_special_tokens=False).ids
    assert "".join(rows[::2]).replace(" ", "") == r"Stop·[bold]it[/]·\x1b[2J\n\t\xe0\xbd\x96"
    assert " ".join(rows[1::2]).split() == list(map(str, ids))
    assert total == f"{len(ids)} tokens" and max(map(len, rows)) <= 40 < len("".join(rows[::2]))
    columns = [[word.start() for word in re.finditer(r"\S+", row)] for row in rows]
    assert columns[::2] == columns[1::2]


def test_a_terminal_gets_colour(folder, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[30;43ma\x1b[0m" in call("encode", folder, "a").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin(folder, monkeypatch, encoding):
    feed(monkeypatch, TEXT.encode(encoding))
    feed(monkeypatch, call("encode", folder, "-", "--ids").out.encode(encoding))
    assert call("decode", folder, "-").out == f"{TEXT}\n"


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        ("encode", ["a", "--ids", "--json"], "Choose one"),
        ("encode", ["a\udce9"], "not UTF-8"),
        ("decode", ["1", "two"], "'two' is not an id"),
        ("decode", ["1.5"], "'1.5' is not an id"),
        ("decode", ["1200"], "No token has id 1200. The highest is 1199"),
    ],
)
def test_bad_arguments(folder, command, arguments, message):
    assert message in call(command, folder, *arguments, expect=2).err
