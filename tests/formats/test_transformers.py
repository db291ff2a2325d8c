"""transformers 4 and 5 treat a derived folder as they treat its base, but for the vocabulary."""

import json
import os
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from huggingface_hub import snapshot_download

import isotok
from tests.formats import bases, behaviour
from tests.helpers import corpora, other_versions

pytestmark = pytest.mark.hub

PUBLISHED = [
    "openai-community/gpt2",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "facebook/bart-large-cnn",
    "openai/whisper-tiny",
    "sentence-transformers/all-mpnet-base-v2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
]
SMALL = bases.SMALL | {"distilbert": bases.distilbert}
NAMES = [*PUBLISHED, *SMALL]
DERIVED = ("saved", "like", "extended", "pruned")
VERSION_4 = ("transformers==4.57.6", "tokenizers==0.22.2", "huggingface-hub==0.36.2")
CORPUS = [*bases.CORPUS, behaviour.LONG, *corpora.documents(30, languages=("ru",))]


def pruned(base, output):
    """Less 20 tokens, or less all that the model never gives, such as BERT's `[unused1]`."""
    try:
        return isotok.prune(base, to=len(base) - 20, data=CORPUS, output=output)
    except isotok.ConfigError as refusal:
        size = re.search(r"Prune to (\d+) or fewer", str(refusal))[1]
        return isotok.prune(base, to=int(size), data=CORPUS, output=output)


def derive(source, folder):
    """The size of each derived tokenizer, and its ids for some texts."""
    keys = {"corpus": CORPUS, "run": {"executor": "local"}}
    base = isotok.Tokenizer.load(source)
    base.save(folder / "saved")
    made = {
        "saved": base,
        "like": isotok.train(
            like=source, vocab_size=len(base.parsed.added) + 600, output=folder / "like", **keys
        ),
        "extended": isotok.train(
            extend={"base": source, "add": 50}, output=folder / "extended", **keys
        ),
        "pruned": pruned(base, folder / "pruned"),
    }
    return {
        way: (
            len(new),
            [list(new.encode(t, add_special_tokens=False).ids) for t in behaviour.TEXTS],
        )
        for way, new in made.items()
    }


def describe(folders, environment):
    ran = subprocess.run(
        [sys.executable, "-m", behaviour.__name__],
        input=json.dumps(folders),
        env=os.environ | environment | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    version, described = json.loads(ran.stdout)
    return version.partition(".")[0], described


@pytest.fixture(scope="module")
def results(request, tmp_path_factory):
    """For each base its folders and isotok's view of them, and then each version's view."""
    places, ours = {}, {}
    tests = (item for item in request.session.items if item.path == request.path)
    for name in dict.fromkeys(test.callspec.params["name"] for test in tests):
        folder = tmp_path_factory.mktemp("folders")
        if name in PUBLISHED:
            source = name
            base = snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model"])
        else:
            source = base = bases.write(folder / "base", SMALL[name]())
        with warnings.catch_warnings(action="ignore", category=isotok.IsotokWarning):
            ours[name] = derive(source, folder)
        places[name] = {"base": str(base)} | {way: str(folder / way) for way in DERIVED}
    folders = [folder for ways in places.values() for folder in ways.values()]
    environments = [other_versions.environment(*VERSION_4), {}]
    with ThreadPoolExecutor() as pool:
        return places, ours, dict(pool.map(describe, [folders] * 2, environments))


@pytest.mark.parametrize("version", ["4", "5"])
@pytest.mark.parametrize("way", DERIVED)
@pytest.mark.parametrize("name", NAMES)
def test_a_derived_folder_behaves_as_its_base(results, name, way, version):
    places, ours, described = results
    base, derived = (described[version][places[name][key]] for key in ("base", way))
    assert (base.get("error"), derived.get("error")) == (None, None)
    expected = dict(base["facts"])
    if name == "llama" and way != "saved":
        # Version 5 swaps this base's pipeline for the class's, which spaces text differently after
        # a special token. What is derived runs the pipeline of the file, as version 4 does.
        in_4 = described["4"][places[name]["base"]]["facts"]
        expected |= {key: in_4[key] for key in in_4 if key.startswith("decoded")}
    if name == "distilbert":
        # Version 5 gives this base type ids, which the model ignores there and refuses in version
        # 4. One folder must serve both, so what is derived has none, as the base has in 4.
        in_4 = described["4"][places[name]["base"]]["facts"]
        assert ("token_type_ids" in expected["model_input_names"]) == (version == "5")
        inputs = ("model_input_names", "single", "pair", "special in text", "padded")
        expected |= {key: in_4[key] for key in inputs}
    assert derived["facts"] == expected
    size, ids = ours[name][way]
    assert derived["size"] == size
    # A saved folder keeps a class that overrules its pipeline, and no other does.
    assert derived["ids"] == (base["ids"] if way == "saved" else ids)
