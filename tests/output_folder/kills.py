"""Two results that share no file, and what must hold of a folder between the one and the other."""

import json
import warnings
from functools import cache

import isotok
from tests.helpers import corpora

USERS_FILES = {"notes.md": b"mine", "evals/report.txt": b"also mine"}


@cache
def results():
    """The old one has a file that the new lacks, and the other way round."""
    keys = {"corpus": corpora.documents(20), "run": {"executor": "local"}}
    keys["corpus"] = {"data": keys["corpus"]}
    old = isotok.train(keys, preset="gpt2", vocab_size=280, chat_template="{{ a }}").files
    new = isotok.train(keys, preset="llama3", vocab_size=560, export="tiktoken").files
    assert old.keys() - new.keys()
    assert new.keys() - old.keys()
    assert not old.items() & new.items()
    return tuple(
        dict(files) | {"run.json": json.dumps({"format": "isotok-run", "name": name}).encode()}
        for name, files in (("old", old), ("new", new))
    )


def in_sizes(files):
    return {f"{folder}{name}": files[name] for folder in ("280/", "560/") for name in files} | {
        "run.json": files["run.json"]
    }


def loaded(path):
    """Which of the two results isotok loads."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", category=isotok.IsotokWarning)
        warnings.filterwarnings("ignore", "A run has begun")
        files = isotok.Tokenizer.load(path).files
    (which,) = (r for r in results() if r == dict(files) | {"run.json": r["run.json"]})
    return which


def is_whole_or_unloadable(found):
    """The files are of one result, and tokenizer.json has all that it needs."""
    return any(
        found.items() <= result.items()
        and ("tokenizer.json" not in found or result.keys() - found.keys() <= {"manifest.json"})
        for result in results()
    )
