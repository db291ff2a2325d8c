"""`isotok verify` and `isotok show` on sets of token shards."""

import hashlib
import json

import numpy as np
import pytest

import isotok
from isotok.token_shards import formats
from isotok.token_shards.formats import NAMES, parquet
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import checks, folder_of, trained
from tests.token_shards.folders import manifest_of

TEXTS = corpora.documents(40, seed=9)


def make(tmp_path, format):
    path, out = tmp_path / "a.jsonl", tmp_path / "out"
    if not path.exists():
        corpora.write_jsonl(path, TEXTS)
    manifest = isotok.tokenize(trained("gpt2"), path, out, format=format, input_per_shard="5kB")
    assert len(manifest["shards"]) > 1
    return out


def damage(out, suffix, change):
    """Change a file and its hash alike, as a faulty writer would."""
    manifest = manifest_of(out)
    (file,) = (file for file in manifest["shards"][1]["files"] if file["path"].endswith(suffix))
    (out / file["path"]).write_bytes(content := change((out / file["path"]).read_bytes()))
    file["sha256"] = hashlib.sha256(content).hexdigest()
    (out / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("format", NAMES)
def test_a_whole_set_passes_and_shows_its_text(format, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_IDS_AT_ONCE", 97)
    monkeypatch.setattr(parquet, "_GROUP_TOKENS", 100)
    out = make(tmp_path, format)
    assert checks(call("verify", out), "ok") == ["hashes", "indexes", "ids"]
    layout = "<|endoftext|>{}\n" if format == "llmc" else "{}<|endoftext|>\n"
    for number in (0, 25, 39):
        assert call("show", out, "--document", number).out == layout.format(TEXTS[number])
    shown = call("show", out).out.split("--- Document ")[1:]
    assert [one.partition("\n")[2] for one in shown] == list(map(layout.format, TEXTS))
    assert "0 to 39" in call("show", out, "--document=40", expect=2).err


@pytest.mark.parametrize(
    ("format", "suffix", "change", "check"),
    [
        ("megatron", ".bin", lambda data: b"\xff\xff" + data[2:], "ids"),
        ("megatron", ".bin", lambda data: data[:-2], "indexes"),
        ("megatron", ".bin", lambda data: data[:-2] + b"\5\0", "indexes"),
        ("megatron", ".idx", lambda data: data[:20], "indexes"),
        ("megatron", ".idx", lambda data: data[:34] + b"\1\0\0\0" + data[38:], "indexes"),
        ("datatrove", ".index", lambda data: data[8:], "indexes"),
        ("datatrove", ".index", lambda data: np.uint64(2**40).tobytes() + data[8:], "indexes"),
        ("llmc", ".bin", lambda data: data[:-2], "indexes"),
        ("parquet", ".parquet", lambda data: data[:-9], "indexes"),
    ],
)
def test_a_fault_fails_its_check(format, suffix, change, check, tmp_path):
    damage(out := make(tmp_path, format), suffix, change)
    outcome = call("verify", out, expect=1)
    assert checks(outcome, "failed") == [check]
    assert "shard-000001" in outcome.out


@pytest.mark.parametrize("name", ["train/00-source/shard-000001.bin", "tokenizer/tokenizer.json"])
def test_a_changed_file_is_named_and_the_remedy_works(name, tmp_path):
    path = (out := make(tmp_path, "megatron")) / name
    path.write_bytes(b"\1\0" + path.read_bytes()[2:])
    assert f"{name} has changed" in call("verify", out, expect=1).out
    path.unlink()
    assert f"{name} is missing" in call("verify", out, expect=1).out
    call("verify", make(tmp_path, "megatron"))


def test_a_blend_that_is_missing_or_names_another_folder_is_reported(tmp_path):
    moved = make(tmp_path, "megatron").rename(tmp_path / "moved")
    assert checks(call("verify", moved), "skipped") == ["blend.json"]
    (moved / "blend.json").unlink()
    assert "blend.json is missing" in call("verify", moved, expect=1).out


def test_what_is_no_set_or_not_its_tokenizer_is_refused(tmp_path):
    out, other = make(tmp_path, "megatron"), folder_of("llama2", tmp_path)
    assert "not a set of token shards" in call("show", other, expect=2).err
    for command in ("show", "verify"):
        assert "did not make this set" in call(command, out, "--tokenizer", other, expect=2).err
    manifest = manifest_of(out)
    for change in ({"version": 3}, {"shards": [manifest["shards"][0] | {"prefix": "../x"}]}):
        (out / "manifest.json").write_text(json.dumps(manifest | change))
        assert "damaged, or from a newer isotok" in call("verify", out, expect=2).err
