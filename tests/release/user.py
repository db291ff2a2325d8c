"""What a user does with isotok. A release and the checkout both run this, so it uses only public
names. As a program, it fills the working directory with all that a release can store.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

import isotok
from isotok.cli import main
from isotok.config import load
from isotok.evaluate import evaluate
from tests.helpers import corpora
from tests.release import configs
from tests.release.configs import DOCS, GROUPED, RECORDS, TEXT, complete

LOCAL = {"executor": "local"}
SAMPLES = [*corpora.documents(12, seed=5), "", " <s>[SEP]<|endoftext|> x\r\n"]

COUNTED = {
    "plain": {},
    "groups": {"corpus": [GROUPED | {"balance": {"temperature": 2}}], "preset": "llama2"},
    "sources": {"corpus": [{"path": DOCS, "weight": 3}, TEXT], "preset": "t5", "deduplicate": True},
    "superwords": {"superwords": {"after": 600}},
    "parity": {"corpus": [GROUPED], "parity": {"ratios": {"de": 2}}},
}
RESUMED = {
    "plain": ({}, {}),
    "groups": ({"group_by": "lang", "weight": {"de": 3}}, {"preset": "llama2"}),
    "sample": ({"sample": 0.7}, {"preset": "bert"}),
    "superwords": ({}, {"superwords": {"after": 600}}),
    "deduplicate": ({}, {"deduplicate": True}),
    "max-bytes": ({"max_bytes": "25KB"}, {"deduplicate": True, "preset": "t5"}),
}
"""The options of the one source, and the other keys."""
PRUNED = {"gpt2": 400, "llama3": 350, "llama2": 500, "t5": 400}
EXPORTED = [
    ("gpt2", "tiktoken"),
    ("gpt2", "vocab"),
    ("llama3", "tiktoken"),
    ("llama3", "gguf"),
    ("llama2", "sentencepiece"),
    ("llama2", "gguf"),
    ("t5", "sentencepiece"),
    ("bert", "vocab"),
]
SHARD_SETS = {
    "megatron": {"format": "megatron"},
    "datatrove": {"format": "datatrove", "add_special_tokens": True},
    "llmc": {"format": "llmc"},
    "parquet": {"format": "parquet"},
    "shuffled": {"format": "megatron", "shuffle": 7},
}


def command(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def train(keys, output=None):
    return isotok.train(complete(keys), output=output)


def count(name, output):
    Path(f"count-{name}.yaml").write_text(json.dumps(complete(COUNTED[name])))
    command("count", f"count-{name}.yaml", "-q", "-o", output)


def from_counts(name, path):
    keys = {key: value for key, value in COUNTED[name].items() if key != "deduplicate"}
    return keys | {"corpus": str(path)}


def resumed(name, work_dir):
    source, keys = RESUMED[name]
    run = {"shard_size": "8KB", "work_dir": work_dir}
    return keys | {"corpus": [{"path": f"resumed/{name}.jsonl", **source}], "run": run}


def prune(base, output):
    return isotok.prune(f"bases/{base}", to=PRUNED[base], data=DOCS, output=output, run=LOCAL)


def export(base, to, output):
    command("export", f"bases/{base}", "--to", to, "-o", f"{output}/")


def tokenize(name, output):
    corpus = [GROUPED | {"weight": {"de": 3}}, {"path": TEXT, "unit": "line"}, "data/docs.parquet"]
    config = complete({"corpus": corpus, "holdout": 0.1})
    # The template applies by default since 0.3.0, and stating this is the upgrade step.
    options = {"add_special_tokens": False} | SHARD_SETS[name] | {"input_per_shard": "32KB"}
    return isotok.tokenize("bases/llama3", config=config, output=output, **options)


def report(**options):
    tokenizers = [f"bases/{base}" for base in configs.BASES]
    return evaluate(tokenizers, configs.PARALLEL, parity="en", run=LOCAL, **options)


def behaviour(tokenizer):
    """What a tokenizer makes of the samples, as JSON data."""
    results = tokenizer.encode_batch(SAMPLES)
    return {
        "fingerprint": tokenizer.fingerprint,
        "size": len(tokenizer),
        "roles": dict(tokenizer.roles),
        "chat_template": tokenizer.chat_template,
        "tokens": [[[t.id, t.value, t.offset, t.length] for t in r.tokens] for r in results],
        "decoded": [tokenizer.decode(result.ids) for result in results],
    }


def _base(name):
    return isotok.Tokenizer.load(f"bases/{name}")


def _raised(function, *arguments, **keys):
    try:
        function(*arguments, **keys)
    except isotok.IsotokError as error:
        return error
    raise AssertionError("Nothing was raised.")


VALUES = {
    "tokenizer": lambda: _base("llama3"),
    "encoding": lambda: _base("bert").encode(SAMPLES[0]),
    "token": lambda: _base("t5").encode(SAMPLES[0]).tokens[1],
    "report": report,
    "hub-like": lambda: load(complete({"like": "some-org/some-model"})),
    "hub-extend": lambda: load(complete({"extend": {"base": "some-org/some-model", "add": 5}})),
    "config-from-file": lambda: load("count-groups.yaml"),
    "config-with-tokenizer": lambda: isotok.Config(**complete({"like": _base("gpt2")})),
}
"""Objects that must equal their pickles."""


def _other_objects():
    return {
        "configs": {name: load(complete(keys)) for name, keys in configs.ALL_CHOSEN.items()},
        "pipelines": {name: _base(name).pipeline for name in configs.BASES},
        "errors": {
            "ConfigError": _raised(isotok.train, corpus=DOCS, vocab_size="many"),
            "InputError": _raised(isotok.Tokenizer.load, TEXT),
            "IsotokError": isotok.IsotokError("It failed."),
            "IsotokWarning": isotok.IsotokWarning("It may be wrong."),
        },
    }


def _train_random_configs():
    accepted = []
    for keys in configs.random_configs():
        try:
            train(keys, f"random/{len(accepted)}")
        except isotok.IsotokError:
            continue
        accepted.append(keys)
        if len(accepted) == configs.RANDOM_CONFIGS:
            break
    return accepted


def store_everything(is_latest):
    """The latest release also leaves the results and pickles that only it is compared with."""
    has_0_2 = isotok.__version__ != "0.1.0"
    configs.write_inputs()
    english = corpora.documents(60, languages=("en", "code"))
    for base in configs.BASES:
        train({"corpus": iter(english), "preset": base, "vocab_size": 600}, f"bases/{base}")

    for name, keys in (configs.ALL_CHOSEN if has_0_2 else configs.CHOSEN).items():
        train(keys, f"chosen/{name}")
    folders = [path.parent for path in Path("chosen").rglob("tokenizer.json")]
    facts = {
        "version": isotok.__version__,
        "package": isotok.__file__,
        "random": _train_random_configs() if is_latest else [],
        "behaviour": {str(path): behaviour(isotok.Tokenizer.load(path)) for path in folders},
        "report": report().to_data(),
    }
    Path("facts.json").write_text(json.dumps(facts))

    for name in COUNTED:
        count(name, f"counts/{name}.parquet")
        train(from_counts(name, f"counts/{name}.parquet"), f"counts/{name}")
    for name in RESUMED:
        corpora.write_jsonl(f"resumed/{name}.jsonl", RECORDS)
        train(resumed(name, f"work/{name}"), f"resumed/{name}")
    for base in PRUNED:
        prune(base, f"pruned/{base}")
    for base, to in EXPORTED:
        export(base, to, f"exported/{base}-{to}")
    for name in SHARD_SETS if has_0_2 else ():
        tokenize(name, f"shards/{name}")

    objects = {"tokenizer": VALUES["tokenizer"]()}
    if is_latest:
        objects = {name: make() for name, make in VALUES.items()} | _other_objects()
    Path("pickles").mkdir()
    for name, value in objects.items():
        Path("pickles", name).write_bytes(pickle.dumps(value))


if __name__ == "__main__":
    warnings.simplefilter("ignore", isotok.IsotokWarning)
    store_everything(is_latest="--latest" in sys.argv)
