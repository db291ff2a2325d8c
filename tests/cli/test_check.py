"""`isotok check` compares the splits that training makes with those of `regex`."""

import pytest

from isotok.text import WordCounter, scanners
from tests.command_line import call


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "a.txt").write_text("some words " * 100 + "in 1999")
    return "check", "--corpus", tmp_path / "a.txt", "--preset", "llama3", "--quick"


def test_agreement_is_reported(arguments):
    assert "regex splits the first 1,107 bytes the same way" in call(*arguments).out


def test_a_faulty_scanner_is_caught_beyond_the_words_shown(arguments, monkeypatch):
    one_digit_at_a_time = scanners.named_scanner("qwen2")
    monkeypatch.setattr(scanners, "named_scanner", lambda name: one_digit_at_a_time)
    error = " ".join(call(*arguments, expect=1).err.split())
    assert "training gives ['1', '9', '9'] where regex gives ['199', '9']" in error


def test_a_faulty_counter_is_caught(arguments, monkeypatch):
    add = WordCounter.add
    monkeypatch.setattr(WordCounter, "add", lambda self, texts: [add(self, texts) for _ in "12"])
    assert "the counts of" in call(*arguments, expect=1).err
