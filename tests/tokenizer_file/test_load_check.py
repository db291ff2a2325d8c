"""The check before publishing, against a load of the whole file in `tokenizers`."""

import json
import random
from types import SimpleNamespace

import pytest
import tokenizers

from isotok.tokenizer_file import load_check
from isotok.tokenizer_file.writing import tokenizer_json
from tests.helpers.trained import trained

PREFIX = "continuing_subword_prefix"
SCRAPS = [b'"', b"\\", b"\\u00", b"\\ud83d", b"\n", b"\x01", b"\xff", b"\xc4", b"0", b"-", b".5"]
SCRAPS += [b"9" * 10, b",", b"]", b"[", b"}", b"a", b" ", b""]


def document(**settings):
    parts = ['"', "\\", "\n", "\x01", "é", "a"]
    merges = [(left, right) for left in parts[:4] for right in parts[3:]]
    tokens = [*parts, *map("".join, merges)]
    whole = json.loads(trained("gpt2").files["tokenizer.json"])
    tables = {"vocab": {token: id for id, token in enumerate(tokens)}, "merges": merges}
    return whole | {"model": whole["model"] | tables | settings}


def loads(content):
    try:
        tokenizers.Tokenizer.from_buffer(content)
    except BaseException:  # A panic in Rust is not an Exception.
        return False
    return True


def test_tokenizers_is_spared_the_tables_of_a_file_that_isotok_wrote(monkeypatch):
    content, loaded = trained("gpt2").files["tokenizer.json"], []
    monkeypatch.setattr(tokenizers, "Tokenizer", SimpleNamespace(from_buffer=loaded.append))
    assert load_check.refusal(content) is None
    whole = json.loads(content)
    emptied = whole | {"model": whole["model"] | {"vocab": {}, "merges": []}}
    assert list(map(json.loads, loaded)) == [emptied]


def test_damaged_files_are_refused_exactly_when_tokenizers_refuses_them():
    sound, dice, verdicts = tokenizer_json(document()), random.Random(0), []
    for _ in range(4000):
        at = dice.randrange(sound.index(b'"model"') * dice.choice([0, 1, 1]), len(sound))
        damaged = sound[:at] + dice.choice(SCRAPS) + sound[at + dice.choice([0, 1, 1, 2]) :]
        verdicts.append(loads(damaged))
        assert (load_check.refusal(damaged) is None) == verdicts[-1], damaged.decode("latin-1")
    assert 100 < sum(verdicts) < 3900


@pytest.mark.parametrize(
    "settings",
    [
        {"vocab": {"a": 0, "b": 1}, "merges": [("a", "b")]},
        {"vocab": {"a": 0, "ab": 1}, "merges": [("a", "b")]},
        {"vocab": {"b": 0, "ab": 1}, "merges": [("a", "b")]},
        {"vocab": {"a": 2**32, "aa": 1}, "merges": [("a", "a")]},
        {"vocab": {"a": 0, "#b": 1, "a#b": 2}, "merges": [("a", "#b")], PREFIX: "#"},
        {"dropout": 2},
    ],
)
def test_a_model_that_cannot_load_is_refused(settings):
    content = tokenizer_json(document(**settings))
    assert not loads(content)
    assert "refuses it" in load_check.refusal(content)
