"""An output folder tells llama.cpp's model converter whether to add a bos token and a space."""

import json
import os
import subprocess
import sys

import gguf
import pytest

import isotok
from isotok.formats import exports
from tests.formats import bases
from tests.formats.test_exports import llama_cpp
from tests.formats.test_transformers import VERSION_4
from tests.helpers import other_versions
from tests.helpers.trained import train

NO_TEMPLATE = {"post_processor": None}
CASES = [
    ("gemma", {}, {"add_bos_token": True, "add_prefix_space": False}),
    ("llama2", NO_TEMPLATE, {"add_bos_token": False, "add_prefix_space": True}),
    ("llama3", NO_TEMPLATE, {"add_bos_token": False}),
]
each_case = pytest.mark.parametrize(("preset", "keys", "stated"), CASES)


def trained_in(folder, preset, keys):
    return train(preset, corpus=bases.CORPUS, vocab_size=500, output=str(folder), **keys)


@each_case
def test_the_config_states_them(preset, keys, stated, tmp_path):
    config = json.loads(trained_in(tmp_path, preset, keys).files["tokenizer_config.json"])
    assert {key: value for key, value in config.items() if key.startswith("add_")} == stated
    assert gguf.SpecialVocab(tmp_path).add_special_token["bos"] == stated["add_bos_token"]


@pytest.mark.runtimes
@each_case
def test_llama_cpp_gives_our_ids_from_what_the_converter_reads(preset, keys, stated, tmp_path):
    """The vocabulary is the export's. The converter's own library reads the rest."""
    ours = trained_in(tmp_path, preset, keys)
    (exported := tmp_path / "a.gguf").write_bytes(*exports.render("gguf", ours.parsed).values())
    fields = gguf.GGUFReader(exported).fields
    writer = gguf.GGUFWriter(tmp_path / "b.gguf", "llama")
    for name in ("model", "pre", "tokens", "token_type", "scores", "merges"):
        if field := fields.get(f"tokenizer.ggml.{name}"):
            writer.add_key_value(field.name, field.contents(), field.types[0])
    gguf.SpecialVocab(tmp_path).add_to_gguf(writer)
    config = json.loads(ours.files["tokenizer_config.json"])
    if "add_prefix_space" in config:
        writer.add_add_space_prefix(config["add_prefix_space"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    assert llama_cpp(str(tmp_path / "b.gguf"))("to be") == list(ours.encode("to be").ids)


@pytest.mark.hub
def test_transformers_4_agrees_on_these_keys(tmp_path):
    folders = [bases.write(tmp_path / "deepseek", bases.deepseek())]
    for preset, keys, _ in CASES:
        trained_in(tmp_path / preset, preset, keys)
        folders.append(tmp_path / preset)
    program = (
        "import sys; from transformers import AutoTokenizer as T;"
        "print([T.from_pretrained(folder).encode('to be') for folder in sys.argv[1:]])"
    )
    environment = os.environ | other_versions.environment(*VERSION_4)
    said = subprocess.check_output([sys.executable, "-c", program, *folders], env=environment)
    assert json.loads(said) == [list(isotok.Tokenizer.load(f).encode("to be").ids) for f in folders]
