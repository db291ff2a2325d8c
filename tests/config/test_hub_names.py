"""Hub names, against a cache made here and a mirror on loopback."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

import isotok
from isotok.config import load, resolve
from isotok.jobs import upload
from tests.helpers import corpora
from tests.helpers.command_line import spawn

COMMIT = "0" * 40


@pytest.fixture
def model(tmp_path, monkeypatch):
    """The cache's folder for the model `tiny`, which has no chat template."""
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    model = tmp_path / "cache/models--tiny"
    output = model / "snapshots" / COMMIT
    isotok.train(corpus=iter(corpora.documents(20)), preset="gpt2", vocab_size=300, output=output)
    (model / "refs").mkdir()
    (model / "refs/main").write_text(COMMIT)
    (absent := model / ".no_exist" / COMMIT).mkdir(parents=True)
    for name in ("special_tokens_map.json", "chat_template.jinja"):
        (absent / name).touch()
    return model


def test_a_file_that_cannot_be_fetched_is_not_taken_for_absent(model):
    config = load(corpus="data", like="tiny", vocab_size=300)
    assert resolve(config).roles["eos"] == "<|endoftext|>"
    (model / "snapshots" / COMMIT / "tokenizer_config.json").unlink()
    with pytest.raises(isotok.ConfigError, match=r"tokenizer_config\.json could not be fetched"):
        resolve(config)


@pytest.mark.parametrize(("status", "exit_code"), [(404, 0), (403, 2)])
def test_a_mirrors_bare_404_means_absent_and_a_refusal_does_not(model, tmp_path, status, exit_code):
    shutil.rmtree(model / ".no_exist")

    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": "0",
        }
        outcome = spawn("encode", "tiny", "a", env=env, expect=exit_code)
        server.shutdown()
    assert ("special_tokens_map.json could not be fetched" in outcome.err) == bool(exit_code)


def test_a_name_in_a_config_file_is_not_looked_for_in_the_working_directory(model, monkeypatch):
    (model / "config.yaml").write_text("{corpus: data, like: tiny, vocab_size: 300}")
    (model / "work/tiny").mkdir(parents=True)
    monkeypatch.chdir(model / "work")
    config = load(load(model / "config.yaml"))
    assert resolve(config).roles["eos"] == "<|endoftext|>"
    assert json.loads(json.dumps(config.to_data()))["like"] == "tiny"
    upload.pack(config, "name", model / "work")
    assert (model / "work/base/tokenizer.json").exists()
