import copy
import json
from pathlib import Path

import jsonschema
import pyarrow as pa
import pydantic
import pytest
from ruamel.yaml import YAML

from isotok import Config, ConfigError
from isotok.config import load
from isotok.config.json_schema import config_schema
from isotok.config.run import Run
from isotok.config.sources import Source

ROOT = Path(__file__).parents[2]
BASE = {"corpus": "/data", "vocab_size": 300}


def test_paths_start_at_the_file_that_names_them(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "base").mkdir(parents=True)
    (folder / "c.yaml").write_text(
        "corpus: [a.txt, {path: ../b}, 's3://bucket/c']\nvocab_size: 9\noutput: 2024\n"
        "like: base\nchat_template: chat.jinja\nrun: {work_dir: ~/work}"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", "/home/me")
    config = load("project/c.yaml")
    paths = [source.path for source in config.corpus]
    assert paths == [f"{folder}/a.txt", f"{tmp_path}/b", "s3://bucket/c"]
    assert (config.output, config.like) == (f"{folder}/2024", f"{folder}/base")
    assert (config.chat_template, config.run.work_dir) == (f"{folder}/chat.jinja", "/home/me/work")

    config = load("project/c.yaml", ["corpus.1.path=d", "like=org/model"], output="here")
    assert (config.corpus[1].path, config.output) == (f"{tmp_path}/d", f"{tmp_path}/here")
    assert config.like == "org/model"


@pytest.mark.parametrize(
    ("overrides", "keys"),
    [
        (["run.workers=3", "run.memory=1GB"], {"run": {"workers": 3, "memory": 10**9}}),
        (["vocab_size=[500, 400]"], {"vocab_size": [400, 500]}),
        (["corpus.weight=2"], {"corpus": [{"path": "/data", "weight": 2}]}),
        (["corpus.0.weight=2"], {"corpus": [{"path": "/data", "weight": 2}]}),
        (["corpus.1=/more"], {"corpus": ["/data", "/more"]}),
        (["roles.bos=a=b"], {"roles": {"bos": "a=b"}}),
        (["normalizer={type: NFC}", "normalizer.type=NFD"], {"normalizer": {"type": "NFD"}}),
        (["continuing_subword_prefix=##"], {"continuing_subword_prefix": "##"}),
        (["normalizer=null"], {"normalizer": None}),
    ],
)
def test_set(overrides, keys):
    assert load(BASE, overrides).to_data() == load(BASE | keys).to_data()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("vocab_size", "KEY=VALUE"),
        ("run..workers=1", "KEY=VALUE"),
        ("vocab_size=32k", "ambiguous"),
        ("vocab_size=[9, 9]", "twice"),
        ("vocab_size.x=1", "has no keys"),
        ("corpus.5.weight=1", "from 0 to 1"),
        ("run.wrkers=1", "Did you mean 'workers'"),
        ("special_tokens=[UNK]", "quotes"),
    ],
)
def test_a_bad_set_is_named(override, message):
    with pytest.raises(ConfigError, match=message) as caught:
        load(BASE, [override])
    assert str(caught.value).startswith(f"--set {override}: ")


@pytest.mark.parametrize(
    "key",
    [
        *(key for key in Config.annotations() if key not in ("corpus", "vocab_size")),
        *(f"run.{key}" for key in Run.annotations()),
        *(f"corpus.{key}" for key in Source.annotations() if key != "path"),
    ],
)
def test_null_is_the_default(key):
    assert load(BASE, [f"{key}=null"]).with_defaults() == load(BASE).with_defaults()


@pytest.mark.parametrize(
    ("given", "key", "left"),
    [
        ({"character_boundaries": True}, "character_boundaries", {}),
        (
            {"superwords": {"after": 280, "max_words": 2}},
            "superwords.max_words",
            {"superwords": {"after": 280}},
        ),
        (
            {"added_tokens": [{"content": "a", "lstrip": True}]},
            "added_tokens.0.lstrip",
            {"added_tokens": "a"},
        ),
        (
            {"parity": {"ratios": {"a": 2, "b": 3}}},
            "parity.ratios.a",
            {"parity": {"ratios": {"b": 3}}},
        ),
        (
            {"corpus": {"path": "/data", "group_by": "g", "weight": {"a": 2, "b": 3}}},
            "corpus.weight.a",
            {"corpus": {"path": "/data", "group_by": "g", "weight": {"b": 3}}},
        ),
    ],
)
def test_null_takes_a_setting_back(given, key, left):
    assert load(BASE | given, [f"{key}=null"]) == load(BASE | left)


def test_null_in_yaml_and_python(tmp_path):
    (tmp_path / "c.yaml").write_text("corpus: /data\nvocab_size: 300\nmin_frequency:\n")
    assert (
        load(tmp_path / "c.yaml") == load(BASE, min_frequency=None) == Config(**BASE, export=None)
    )
    assert load(BASE, vocab_size=None, model=None, extend={"base": "/b", "add": 1}).extend
    with pytest.raises(ConfigError, match="Unknown key"):
        load(BASE, min_frequncy=None)


def test_arguments_are_neither_changed_nor_kept():
    given = BASE | {"normalizer": [{"type": "NFC"}], "run": {"workers": 1}}
    before = copy.deepcopy(given)
    config = load(given, ["run.workers=2", "normalizer.1={type: Lowercase}"])
    assert given == before
    given["normalizer"][0]["type"] = "NFD"
    assert config.normalizer[0] == {"type": "NFC"}
    assert load(config, vocab_size=400).vocab_size == (400,)
    assert config.vocab_size == (300,)


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_a_config_survives_json_and_fits_the_json_schema(path):
    config = load(path)
    assert load(json.loads(json.dumps(config.to_data()))) == config
    jsonschema.validate(YAML(typ="safe").load(path), config_schema())


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("delimiter", "ab", "a tab, a space or one ASCII mark"),
        ("delimiter", '"', "a tab, a space or one ASCII mark"),
        ("separator", "---\n", "one line of 1 to 1000 characters"),
        ("separator", "-" * 1001, "one line of 1 to 1000 characters"),
    ],
)
def test_a_bad_delimiter_or_separator_is_told_what_is_allowed(key, value, expected):
    with pytest.raises(ConfigError, match=f"corpus.{key}: expected {expected}"):
        load(BASE | {"corpus": {"path": "data", key: value}})


def test_a_config_cannot_be_changed():
    config = load(BASE)
    with pytest.raises(AttributeError):
        config.preset = "gpt2"
    with pytest.raises(AttributeError):
        del config.corpus


def test_a_config_can_be_a_field_of_a_pydantic_model():
    class Experiment(pydantic.BaseModel):
        tokenizer: Config

    keys = {"corpus": {"path": "data", "weight": 0.5}, "vocab_size": 300}
    experiment = Experiment(tokenizer=keys)
    assert experiment.tokenizer == Config(**keys)
    assert Experiment.model_validate_json(experiment.model_dump_json()) == experiment


@pytest.mark.parametrize(
    "keys",
    [
        {"vocab_sise": 1},
        {"preset": "x"},
        {"run": {"workers": []}},
        {"corpus": []},
        {"required_tokens": {"digits": 5}},
    ],
)
def test_the_json_schema_rejects_mistakes(keys):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(BASE | keys, config_schema())


def test_the_json_schema_describes_keys_by_their_docstrings():
    schema = config_schema()
    assert schema["properties"]["deduplicate"]["description"].startswith("Count each distinct")
    for section in (schema, schema["$defs"]["Run"]):
        assert all(key["description"] for key in section["properties"].values())


def test_a_list_of_strings_is_files_or_documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()

    def paths(corpus):
        return [source.path for source in load(corpus=corpus, vocab_size=9).corpus]

    assert paths(["data", "missing.txt"]) == [f"{tmp_path}/data", f"{tmp_path}/missing.txt"]
    assert paths(["dtaa/web", "dtaa/"]) == [f"{tmp_path}/dtaa/web", f"{tmp_path}/dtaa"]
    assert paths([Path("anything")]) == [f"{tmp_path}/anything"]
    for documents in (
        ["ab", " q", ".", "", "/"],
        ["data", "a\nb"],
        iter(["data"]),
        {"a": 1}.keys(),
    ):
        assert paths(documents) == [None]
    assert paths(pa.table({"text": ["data"]})) == [None]
    with pytest.raises(ConfigError, match=r"'data' names a file and 'dtaa' does not"):
        paths(["data", "dtaa"])


def test_loading_does_not_start_an_iterator():
    documents = iter(["a", "b"])
    json.dumps(load(corpus=documents, vocab_size=9).to_data())
    assert list(documents) == ["a", "b"]


def test_a_set_of_tokens_is_refused_for_having_no_order():
    with pytest.raises(ConfigError, match="no fixed order"):
        load(BASE, special_tokens={"<a>", "<b>"})


@pytest.mark.parametrize("text", ["<s>,</s>", "<|a|> <|b|>"])
def test_several_tokens_in_one_string_are_refused(text):
    with pytest.raises(ConfigError, match="would be one token"):
        load(BASE | {"special_tokens": text})
    assert load(BASE | {"special_tokens": [text]}).special_tokens[0].content == text
