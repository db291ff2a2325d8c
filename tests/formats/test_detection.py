"""A file of another format is named, with the call that reads it."""

import gzip
import io
import json
import pickle
import re
import tarfile
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import isotok
from isotok.formats import exports
from tests.helpers.trained import trained


def exported(preset, to, name):
    return lambda: exports.render(to, trained(preset).parsed)[name]


def zipped(name):
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        archive.writestr(name, "{}")
    return written.getvalue()


MERGES = exported("gpt2", "vocab", "merges.txt")
VOCAB = exported("bert", "vocab", "vocab.txt")
FILES = [
    (exported("gpt2", "tiktoken", "tokenizer.tiktoken"), "tiktoken ranks.*from_tiktoken"),
    (exported("gpt2", "tiktoken", "tokenizer.tiktoken.json"), "tiktoken export.*from_tiktoken"),
    (exported("gpt2", "vocab", "vocab.json"), "vocab.json.*from_bpe"),
    (MERGES, "merges.txt.*from_bpe"),
    (lambda: MERGES().partition(b"\n")[2], "merges.txt.*from_bpe"),
    (VOCAB, "vocab.txt.*from_wordpiece"),
    (lambda: b"\xef\xbb\xbf" + VOCAB().replace(b"\n", b"\r\n"), "vocab.txt.*from_wordpiece"),
    (exported("gpt2", "gguf", "tokenizer.gguf"), "GGUF.*gguf_file"),
    (lambda: json.dumps({"config": {}, "vocab": [{"rank": 0}]}).encode(), "tekken.json"),
    (lambda: safetensors.numpy.save({"a": np.zeros(2)}), "safetensors.*folder"),
    (lambda: pickle.dumps(trained("gpt2")), "pickle"),
    (lambda: zipped("model/data.pkl"), "PyTorch checkpoint"),
    (lambda: zipped("tokenizer.json"), "archive.*Unpack"),
    (lambda: gzip.compress(b"{}"), "compressed file. Unpack"),
    (lambda: tarfile.TarInfo("tokenizer.json").tobuf(), "archive.*Unpack it"),
    (lambda: b"\n<!DOCTYPE html>\n<html>", "web page"),
    (lambda: "<unk>\t0\n<s>\t0\n▁a\t-3.25\n".encode(), r"\.vocab listing"),
    (lambda: trained("gpt2").files["tokenizer_config.json"], "settings file.*Name its folder"),
]


@pytest.mark.parametrize(("content", "named"), FILES, ids=[named for _, named in FILES])
def test_the_content_decides_and_not_the_name(content, named, tmp_path):
    path = tmp_path / "tokenizer.model"
    path.write_bytes(content())
    for source in (path, tmp_path):
        with pytest.raises(isotok.InputError, match=f"{re.escape(str(path))} is .*{named}"):
            isotok.Tokenizer.load(source)


@pytest.mark.parametrize("layout", [{"indent": 0}, {"indent": 0, "separators": (",", ":")}])
def test_a_tokenizer_json_in_any_layout_is_none_of_them(layout, tmp_path):
    document = trained("gpt2").document
    (tmp_path / "t.json").write_text(json.dumps(document, **layout))
    assert isotok.Tokenizer.load(tmp_path / "t.json").document == document
