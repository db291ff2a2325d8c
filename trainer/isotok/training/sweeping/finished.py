"""Tells whether a candidate's folder already holds the result of its config and its corpus."""

import json
from contextlib import suppress

from isotok import __version__, storage, word_table
from isotok.config import Config, Recipe
from isotok.config.schema import is_template
from isotok.corpus import Corpus
from isotok.output_folder.manifest import RUN_RECORD, sha256
from isotok.progress import Progress
from isotok.tokenizer import TokenizerLike, as_tokenizer
from isotok.tokenizer.folders import read_listed
from isotok.training.writing import Folders

KEY = "inputs_sha256"
"""The key of run.json that holds `hash_inputs`."""


def hash_inputs(config: Config, corpus: Corpus) -> str | None:
    """A hash of all that shapes a result, or None if some text could change unnoticed.

    Text is known by each file's path, size and version, as it is for checkpoints. Tokenizers and
    the chat template are known by their content, since each job gets new copies of them.
    """
    texts = filter(None, (corpus, word_table.plan_parallel_text(config, Progress())))
    files = []
    for text in texts:
        if text.size is None or not all(file.version for file in text.files):
            return None
        files += [(file.path, file.size, file.version) for file in text.files]
    data = {key: value for key, value in config.to_data().items() if key not in ("run", "output")}
    if config.like is not None:
        data["like"] = _hash_tokenizer(config.like)
    if config.extend:
        data["extend"]["base"] = _hash_tokenizer(config.extend.base)
    if config.chat_template and not is_template(config.chat_template):
        data["chat_template"] = sha256(storage.read_bytes(config.chat_template))
    return sha256(json.dumps([__version__, data, files]).encode())


def _hash_tokenizer(source: TokenizerLike) -> dict[str, str]:
    return {name: sha256(content) for name, content in as_tokenizer(source).files.items()}


def read_finished(recipe: Recipe, inputs: str | None) -> Folders | None:
    """The files of each size, if they were trained from `inputs` and are all unchanged."""
    folders, output = {}, str(recipe.config.output)
    for size in recipe.sizes:
        folder = storage.join(output, str(size)) if len(recipe.sizes) > 1 else output
        files, faults = read_listed(folder)
        if inputs is None or faults or not files or _inputs_in(folder) != inputs:
            return None
        folders[size] = files
    return folders


def _inputs_in(folder: str) -> object:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        return json.loads(storage.read_bytes(storage.join(folder, RUN_RECORD)))[KEY]
    return None
