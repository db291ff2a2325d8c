"""What `check` says about each library, held to that library: every yes, no and nearest config."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import gigatoken
import pytest

import isotok
from isotok.config import load, resolve
from isotok.config.loading import Draft
from isotok.formats import exports, runtimes
from isotok.formats.gigatoken import SPLITS as GIGATOKEN_SPLITS
from isotok.formats.split_meaning import SPLITS
from isotok.inspection.verify import libraries
from isotok.text.specs import complete
from isotok.text.split_options import MISREAD_PATTERNS, SplitOptions
from isotok.text.splits import PATTERNS, byte_level_split
from isotok.training.where_it_runs import where_it_runs, where_trained_runs
from tests.helpers import corpora, forced_exports, tokenizers_1
from tests.helpers import peer_tokenizers as peers
from tests.helpers.command_line import call
from tests.helpers.trained import checks, folder_of, train, trained

CONFIGS = Path(__file__).parents[2] / "configs"
_PARTS = [
    "a", "B", "the", "É", "é", "\u0301", "कि", "中", "ー", "1", "234", "٣", "½", " ", " ", " ",
    "\n", "\r\n", "\t", ".", "/", "'s", "'T", "_", "$", "€", "\u00a0", "\u3000", "😀", "ǅ", "AC",
    "[N]", "  ",
]  # fmt: skip
_DICE = random.Random(0)
AWKWARD = ["".join(_DICE.choices(_PARTS, k=6)) for _ in range(400)]
TEXTS = ["x" + "".join(AWKWARD), "\n".join(corpora.documents(6, seed=9))]
FORCED = {
    "tiktoken": forced_exports.in_tiktoken,
    "SentencePiece": forced_exports.in_sentencepiece,
    "llama.cpp": forced_exports.in_llama_cpp,
}
_IN_TOKENIZERS_1 = """
import json, sys, tokenizers
for line in sys.stdin:
    document, text = json.loads(line)
    try:
        compiled = tokenizers.Tokenizer.from_str(json.dumps(document)).compile()
        print(list(compiled.encode(text, add_special_tokens=False).ids), flush=True)
    except Exception:
        print("null", flush=True)
"""


@pytest.fixture(scope="module")
def tokenizers_1_ids():
    """A function that gives the ids of a text in tokenizers 1.x, or None for a refused file."""
    command, pipe = [sys.executable, "-c", _IN_TOKENIZERS_1], subprocess.PIPE
    environment = os.environ | tokenizers_1.environment()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as child:

        def ids(document, text):
            print(json.dumps([document, text]), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield ids


@pytest.fixture
def really_runs(tokenizers_1_ids, unsplit, tmp_path):
    """A function that says whether the real library gives a tokenizer's ids."""

    def encoders(library, tokenizer, is_exported):
        if library == "tokenizers 0.23":
            theirs = peers.theirs_of(tokenizer)
            return [lambda text: theirs.encode(text, add_special_tokens=False).ids]
        if library == "tokenizers 1.x":
            return [lambda text: tokenizers_1_ids(tokenizer.document, text)]
        if library == "gigatoken":
            saved = tokenizer.files["tokenizer.json"]
            return [lambda text: gigatoken.Tokenizer.from_json(saved).encode(text).tolist()]
        if not is_exported:
            return FORCED[library](tokenizer.parsed, tmp_path)
        (folder := tmp_path / f"{library}-{tokenizer.fingerprint}").mkdir(exist_ok=True)
        subject = libraries.Subject(tokenizer, str(folder), folder)
        if library == "llama.cpp":
            (path,) = subject.export("gguf", "tokenizer.gguf")
            return [lambda text: forced_exports.llama_tokenize(path, text)]
        return [libraries.LIBRARIES[library.lower()](subject).encode]

    def agrees(encode, tokenizer, verdict):
        # Unigram's exports warn that a tie may come out in another order.
        arrange = sorted if verdict.runs and verdict.reason else list
        try:
            return all(arrange(encode(text)) == arrange(ids_of(tokenizer, text)) for text in TEXTS)
        except BaseException as error:  # A panic in Rust is not an Exception.
            if verdict.runs or isinstance(error, KeyboardInterrupt):
                raise
            return False

    def really_runs(verdict, tokenizer):
        if verdict.library == "llama.cpp" and not verdict.runs and is_byte_level_bpe(tokenizer):
            # A small vocabulary of its own could hide that llama.cpp cuts in other places.
            steps = {kind: tokenizer.document[kind] for kind in ("normalizer", "pre_tokenizer")}
            tokenizer = with_steps(unsplit, **steps)
        found = encoders(verdict.library, tokenizer, verdict.runs)
        return any(agrees(encode, tokenizer, verdict) for encode in found)

    return really_runs


def is_byte_level_bpe(tokenizer):
    return tokenizer.parsed.format == "BPE" and tokenizer.pipeline.byte_level


def ids_of(tokenizer, text):
    return list(tokenizer.encode(text, add_special_tokens=False).ids)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(CONFIGS, project / "configs")
    corpora.write_sample_data(project / "data")
    (project / "data" / "awkward.txt").write_bytes(TEXTS[0].encode() * 20)
    trained("gpt2").save(project / "base")
    return project


def small(path):
    """A recipe at a size that the sample data can fill, with a base that needs no download."""
    config, base = load(path), path.parents[1] / "base"
    keys = ["on_shortfall=warn", "run={executor: local}", "output=null", "holdout=null"]
    keys += [f"extend.base={base}", "extend.add=100"] if config.extend else ["vocab_size=2200"]
    keys += [f"like={base}"] if config.like else []
    keys += ["superwords.after=1800"] if config.superwords else []
    keys += ["parity.after=1800"] if config.parity and config.parity.after else []
    keys += [f"corpus={path.parents[1] / 'data'}"] if path.stem == "quickstart" else []
    return load(config, keys)


def following(advice, config):
    """The config after the edits that a sentence of advice names."""
    draft = Draft(config)
    for key, value in re.findall(r"`([\w.]+)(?:: ([^`]+))?`", advice.split(" tokenizer, ")[-1]):
        section, _, name = key.rpartition(".")
        if value:
            draft.override(f"{key}={value}")
        else:
            del (draft.data[section] if section else draft.data)[name]
    return draft.finish()


@pytest.mark.runtimes
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize("name", sorted(path.name for path in CONFIGS.glob("*.yaml")))
def test_every_preset_and_recipe(name, project, really_runs):
    config = small(project / "configs" / name)
    tokenizer, verdicts = isotok.train(config), where_it_runs(config)
    assert [verdict.library for verdict in verdicts] == list(runtimes.LIBRARIES)
    changed = {}
    for verdict in verdicts:
        assert runtimes.judge(verdict.library, tokenizer.parsed).runs == verdict.runs, verdict
        assert really_runs(verdict, tokenizer) == verdict.runs, verdict
        if verdict.runs or (config.extend and not verdict.nearest):
            continue  # `extend` keeps the base's kind of model.
        if verdict.nearest not in changed:
            changed[verdict.nearest] = isotok.train(following(verdict.nearest, config))
        then = runtimes.judge(verdict.library, changed[verdict.nearest].parsed)
        assert then.runs and really_runs(then, changed[verdict.nearest]), verdict


@pytest.fixture(scope="module")
def unsplit():
    """A vocabulary whose merges cross every kind of boundary, so that any other split shows."""
    keys = {"split": r"[\s\S]+", "max_token_length": 8, "allow_private_tokens": True}
    return train("multilingual", corpus=AWKWARD, vocab_size=1200, **keys).document


def with_steps(document, **steps):
    return peers.ours_of(document | {kind: complete(kind, spec) for kind, spec in steps.items()})


@pytest.mark.runtimes
@pytest.mark.parametrize("split", sorted(SPLITS.keys() - {"o200k"}))
def test_llama_cpp_cuts_where_each_exported_split_does(split, unsplit, tmp_path):
    tokenizer = with_steps(unsplit, pre_tokenizer=list(SPLITS[split]))
    path, end = tmp_path / "m.gguf", tokenizer.get_id("<|endoftext|>")
    path.write_bytes(exports.render("gguf", tokenizer.parsed)["tokenizer.gguf"])
    texts = [*AWKWARD, *(text.replace("$", "~") for text in AWKWARD if "$" in text)]
    ids = forced_exports.llama_tokenize(path, "<|endoftext|>".join(texts))
    found = [list(run) for is_end, run in groupby(ids, end.__eq__) if not is_end]
    wrong = [text for text, ids in zip(texts, found, strict=True) if ids != ids_of(tokenizer, text)]
    assert all("~" in text for text in wrong)
    assert bool(wrong) == ("with ~" in (runtimes.judge("llama.cpp", tokenizer.parsed).reason or ""))


_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}
_OWN = byte_level_split("multilingual")["pretokenizers"][0]


@pytest.mark.runtimes
@pytest.mark.parametrize(
    ("preset", "steps"),
    [
        *((None, {"pre_tokenizer": byte_level_split(split)}) for split in GIGATOKEN_SPLITS),
        (None, {"pre_tokenizer": byte_level_split(PATTERNS["deepseek-v3"])}),
        *((None, {"pre_tokenizer": byte_level_split(pattern)}) for pattern in MISREAD_PATTERNS),
        (None, {"pre_tokenizer": byte_level_split(SplitOptions("all", marks=False).pattern)}),
        (None, {"pre_tokenizer": _BYTES}),
        (None, {"pre_tokenizer": _BYTES | {"use_regex": True, "add_prefix_space": True}}),
        (None, {"pre_tokenizer": ["Punctuation", _OWN, _BYTES]}),
        (None, {"pre_tokenizer": [_OWN, _BYTES | {"add_prefix_space": True}]}),
        (None, {"pre_tokenizer": [_OWN, _BYTES | {"use_regex": True}]}),
        (None, {"pre_tokenizer": [_BYTES, "Digits"]}),
        (None, {"pre_tokenizer": _BYTES | {"use_regex": True}, "normalizer": "NFKC"}),
        ("llama2", {"normalizer": None, "pre_tokenizer": "Metaspace"}),
        ("llama2", {"normalizer": "NFC", "pre_tokenizer": "Metaspace"}),
        ("llama2", {"normalizer": None, "pre_tokenizer": ["Digits", "Metaspace"]}),
        ("llama2", {"normalizer": None, "pre_tokenizer": ["Metaspace", "Digits"]}),
    ],
)
def test_other_pipelines_in_the_libraries_that_read_tokenizer_json(
    preset, steps, unsplit, really_runs
):
    tokenizer = with_steps(trained(preset).document if preset else unsplit, **steps)
    for library in ("tokenizers 1.x", "gigatoken"):
        verdict = runtimes.judge(library, tokenizer.parsed)
        assert really_runs(verdict, tokenizer) == verdict.runs, verdict


def test_check_prints_the_table(project):
    printed = call("check", project / "configs/qwen2.yaml", "--quick").out
    assert re.search(r"gigatoken +yes\n", printed)
    assert re.search(
        r"tiktoken +no +.*\(NFC\)\.\n +It would if you set `normalizer: null`", printed
    )


@pytest.mark.parametrize(
    ("keys", "library", "advice"),
    [
        (
            {"split": {"digits": 3, "digits_from": "right"}},
            "llama.cpp",
            "set `split: multilingual`",
        ),
        ({"split": {"digits": 2, "marks": False}}, "gigatoken", "set `split: qwen2`"),
        (
            {"split": next(iter(MISREAD_PATTERNS))},
            "tokenizers 1.x",
            "set `split: {digits: 2, marks: false}`",
        ),
        (
            {"split": {"newlines": "apart", "marks": False, "max_run": 8}},
            "llama.cpp",
            "set `split: {marks: false, newlines: apart}`",
        ),
        (
            {"superwords": {"after": 900}},
            "llama.cpp",
            "set `split: k-exaone` and `superwords.span: letters`",
        ),
    ],
)
def test_the_nearest_config_keeps_what_it_can(keys, library, advice):
    verdicts = where_it_runs(load(corpus="data", vocab_size=1000, **keys))
    assert {one.library: one.nearest for one in verdicts}[library] == f"It would if you {advice}."


def test_advice_on_a_trained_tokenizer_starts_from_like():
    config = load(corpus="data", vocab_size=1000, like=trained("qwen2"))
    refusals = [verdict for verdict in where_trained_runs(trained("qwen2")) if not verdict.runs]
    assert [verdict.library for verdict in refusals] == ["tiktoken", "SentencePiece", "llama.cpp"]
    for library, _, _, nearest in refusals:
        is_like = "`like`" in nearest
        then = following(nearest, config if is_like else load(corpus="data", vocab_size=1000))
        assert resolve(then).normalizer != resolve(config).normalizer
        assert {one.library: one.runs for one in where_it_runs(then)}[library]


def test_verify_tries_gigatoken(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "gigatoken" in checks(call("verify", folder_of("multilingual", tmp_path)), "ok")
    assert "gigatoken" in checks(call("verify", folder_of("gpt2", tmp_path)), "skipped")


def test_verify_fails_where_gigatoken_gives_other_ids(unsplit, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(runtimes.LIBRARIES, "gigatoken", lambda tokenizer: None)
    with_steps(unsplit, pre_tokenizer=["Punctuation", _OWN, _BYTES]).save(tmp_path / "t")
    assert checks(call("verify", tmp_path / "t", expect=1), "failed") == ["gigatoken"]


def test_a_gguf_export_prints_the_edit_to_the_converter(tmp_path):
    outcome = call("export", folder_of("multilingual", tmp_path), "--to", "gguf", "-o", tmp_path)
    assert '`return "qwen35"` as the first line of get_vocab_base_pre' in outcome.err
