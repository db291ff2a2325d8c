"""The writer of `tokenizer.json`, against the standard library and against the parser."""

import json

import pytest

from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.writing import tokenizer_json
from tests.helpers.trained import trained


@pytest.mark.parametrize("preset", ["gpt2", "llama2", "bert", "t5", "words"])
def test_parsing_and_writing_give_the_same_bytes_back(preset):
    files = trained(preset).files
    written = TokenizerFile.from_files(files).to_files()
    assert written == {name: files[name] for name in files if name != "manifest.json"}


@pytest.mark.parametrize(
    "tables",
    [
        {"vocab": {}, "merges": []},
        {"vocab": {'",\n      ': 0, "\\": 1, "\u2028": 2}, "merges": [('",\n      "', '\\"')] * 2},
        {"vocab": [("a", -0.1), ('"', -1e-300)]},
    ],
)
def test_awkward_tokens_survive_the_json_writer(tables):
    document = {"version": "1.0", "model": {"type": "any", **tables}}
    assert json.loads(tokenizer_json(document)) == json.loads(json.dumps(document))


def test_a_lone_surrogate_is_not_written():
    with pytest.raises(UnicodeEncodeError):
        tokenizer_json({"model": {"type": "BPE", "vocab": {"a\ud800": 0}}})


def test_every_character_is_escaped_as_the_standard_library_does():
    token = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    text = tokenizer_json({"model": {"type": "BPE", "vocab": {token: 0}, "merges": [(token, "")]}})
    assert text.count(json.dumps(token, ensure_ascii=False).encode()) == 2
