"""Config files as people write and save them."""

import json
import random
from decimal import Decimal

import pytest
from ruamel.yaml import YAML

from isotok import ConfigError
from isotok.config import load, yaml_text

CLEAN = 'corpus: données\nvocab_size: 32768\nspecial_tokens:\n  - "<é>"\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "c.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-32"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        f"{CLEAN}run:\n  # workers: 2\n",
        f"---\n{CLEAN}...\n",
        f"%YAML 1.2\n---\n{CLEAN}---\n",
        CLEAN.replace("32768", "32_768"),
        CLEAN.replace("32768", '"32768"'),
        CLEAN.replace("32768", "032768"),
        CLEAN.replace("32768", "0x8000"),
        CLEAN.replace("32768", "[32768]  # one size"),
        json.dumps({"corpus": "données", "vocab_size": 32768, "special_tokens": ["<é>"]}),
    ],
)
def test_any_way_of_saving_gives_the_same_config(read, saved):
    assert read(saved).to_data() == read(CLEAN).to_data()


def test_a_bare_no_is_text_or_false_as_the_key_needs(read):
    config = read("corpus: {path: x, name: no}\nvocab_size: 9\nbyte_fallback: no\nadded_tokens: no")
    assert config.corpus[0].name == "no"
    assert config.byte_fallback is False
    assert config.added_tokens[0].content == "no"


def test_a_tag_for_text_keeps_a_number_as_text():
    assert yaml_text.parse("[!!str 1, ! 2, 3]", str).data == ["1", "2", 3]


def test_decimals_keep_every_digit(read):
    digits = "0.12345678901234567890123"
    assert read(f"{CLEAN}character_coverage: {digits}").character_coverage == Decimal(digits)
    assert read(f"{CLEAN}character_coverage: 0.1").character_coverage == Decimal("0.1")


def test_json_escapes_of_two_halves_make_one_character(read):
    config = read(json.dumps({"corpus": "x", "vocab_size": 9, "added_tokens": ["😀"]}))
    assert config.added_tokens[0].content == "😀"


def test_anchors_and_merge_keys(read):
    config = read("vocab_size: 9\ncorpus:\n- &a {path: a, field: body}\n- {<<: *a, path: b}")
    assert [(source.path[-1], source.field) for source in config.corpus] == [
        ("a", "body"),
        ("b", "body"),
    ]


@pytest.mark.parametrize(
    ("third_line", "message"),
    [
        ("min_frequency: 32k", "ambiguous. Write 32000 or 32768"),
        ("min_frequency: 32,768", "without separators: 32768"),
        ("min_frequency: 32.768", "whole number"),
        ("min_frequency: true", "whole number"),
        ("min_frequency: -1", "greater than or equal to 0"),
        ("min_frequncy: 2", "Did you mean 'min_frequency'"),
        ("run: {wokers: 2}", "'run.wokers'. Did you mean 'workers'"),
        ("workers: 2", "belongs under 'run'"),
        ("field: body", "belongs under 'corpus'"),
        ("run: {output: x}", "belongs at the top level"),
        ("unk_token: x", "Did you mean 'roles.unk'"),
        ("preset: lama3", "Did you mean 'llama3'"),
        ("model: BPE", "Did you mean 'bpe'"),
        ("vocab_size: 400", "given twice, first on line 2"),
        ("special_tokens: [UNK]", r'quotes: "\[UNK\]"'),
        ("special_tokens: [[CLS], [SEP]]", r'quotes: "\[CLS\]"'),
        ("special_tokens: [[cls]]", "square brackets needs quotes"),
        ("roles: {unk: [UNK]}", r'quotes: "\[UNK\]"'),
        ("special_tokens: [1]", "Put it in quotes"),
        ("special_tokens: [“<s>”]", "curly quotes"),
        ("continuing_subword_prefix: ##", "## is read as a comment"),
        ("output: hdfs://out", "Use a local path, s3:// or gs://"),
        ("output: *.d", "Quote a glob"),
        ("\toutput: x", "tabs"),
        ("\u00a0\u00a0output: x", "no-break space"),
        ('output: "C:\\data\\out"', "single quotes"),
        ('output: "unclosed\nexport: gguf', "not valid YAML"),
        ("output: \x07", "control character"),
        ('output: "\\ud800"', "half of a character"),
        ("output: !!python/object/apply:os.getcwd []", "tags"),
        ("output: &a [*a]", "32 levels"),
        ("--- {output: x}", "second document"),
        ("like: x\npreset: bert", "preset or like, not both"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, third_line, message):
    with pytest.raises(ConfigError, match=rf"c\.yaml, line 3: .*{message}"):
        read(f"corpus: x\nvocab_size: 300\n{third_line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 1: this is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "UTF-16"),
        (f"```yaml\n{CLEAN}```", "line 1: .*Markdown"),
        (f"// Mine\n{CLEAN}", "with #, not //"),
        (CLEAN.replace(": 32768", ":\u00a032768"), "no-break"),
        ("", "is not a config"),
        ("- a\n- b\n", "is not a config"),
        ("corpus: x\n", "vocab_size is required"),
        ("vocab_size: 9\n", "corpus is required"),
        ("vocab_size: 9\ncorpus:\n- x\n- path: y\n  wieght: 2\n", "line 5: .*'weight'"),
        ("vocab_size: 9\ncorpus:\n  pth: y\n", "line 3: .*'path'"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ConfigError, match=rf"c\.yaml.*{message}"):
        read(content)


def test_limits(read):
    laughs = "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 64)
    )
    with pytest.raises(ConfigError, match="50,000 values"):
        read(laughs)
    with pytest.raises(ConfigError, match="32 levels"):
        read("corpus: " + "[" * 100_000)
    with pytest.raises(ConfigError, match="32"):
        read("a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 64)))
    with pytest.raises(ConfigError, match="2 MiB"):
        read(CLEAN + "#" * (2 << 20))


def test_parsing_stops_at_the_limit_of_values(read, monkeypatch):
    monkeypatch.setattr(yaml_text, "MAX_VALUES", 100)
    with pytest.raises(ConfigError, match="line 1: more than the limit"):
        read("corpus: [" + "x, " * 1000 + "never closed")


def test_data_equals_that_of_the_library_that_wrote_it(tmp_path):
    dice = random.Random(0)
    scalars = [None, True, 0, -7, 2.5, 1e-9, "no", "1", "null", "a: b", "#", "é\n", "", "[X]"]

    def value(depth):
        kind = dice.randrange(3) if depth else 0
        items = [value(depth - 1) for _ in range(dice.randrange(4))] if kind else None
        return (dice.choice(scalars), items, items and dict(zip("abc", items, strict=False)))[kind]

    for flow in (True, False) * 30:
        data, writer = {"top": value(4)}, YAML(typ="safe", pure=True)
        writer.default_flow_style = flow
        writer.dump(data, tmp_path / "c.yaml")
        assert yaml_text.parse((tmp_path / "c.yaml").read_text("utf-8"), str).data == data


def test_damaged_files_never_crash(read):
    dice = random.Random(1)
    sound = CLEAN + "run: {workers: 2}\nroles:\n  bos: &x '<é>'\nnormalizer: [{type: NFC}]\n"
    refused = 0
    for _ in range(300):
        characters = list(sound)
        for _ in range(dice.randint(1, 3)):
            characters[dice.randrange(len(sound))] = dice.choice("[]{}:,-?*&!|>'\"%\\\n\t 0#")
        try:
            read("".join(characters))
        except ConfigError:
            refused += 1
    assert 100 < refused < 300
