"""Loads a tokenizer from a file, a folder, the Hugging Face hub or another library's object."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from isotok import storage
from isotok.errors import InputError
from isotok.formats import detection
from isotok.formats.transformers.reading import merge_folder
from isotok.text import AddedToken
from isotok.text.specs import Kind, complete
from isotok.tokenizer_file import HubName, TokenizerFile, is_hub_name, tokenizer_config
from isotok.tokenizer_file.locating import (
    FoundFiles,
    download_folder,
    is_tokenizer_file,
    list_folder,
)
from isotok.tokenizer_file.names import SPECIAL_TOKENS_MAP, TOKENIZER, TOKENIZER_CONFIG
from isotok.tokenizer_file.parsing import parse_json


def read_tokenizer(source: object) -> TokenizerFile:
    """Read and check the tokenizer at a path, under a hub name or in an object."""
    if isinstance(source, TokenizerFile):
        return source
    found = find_files(source)
    return TokenizerFile.from_parts(*merge_folder(found), found.beside, found.origin)


def from_vocabulary(
    model: dict[str, Any], specs: Mapping[str, Any], special: Iterable[str], roles: dict[str, str]
) -> TokenizerFile:
    """A tokenizer around a model that was read from vocabulary files.

    Special tokens that the model lacks get the next ids, in the order given.
    """
    if isinstance(special, str):
        raise TypeError("special_tokens is a list of tokens, not one token.")
    ids = model["vocab"]
    tokens = list(dict.fromkeys(special))
    absent = [token for token in tokens if token not in ids]
    ids |= {token: id for id, token in enumerate(absent, max(ids.values(), default=-1) + 1)}
    type_ids = ["token_type_ids"] if "post_processor" in specs else []
    settings = {"model_input_names": ["input_ids", *type_ids, "attention_mask"]}
    model = model | {"vocab": dict(sorted(ids.items(), key=lambda entry: entry[1]))}
    completed: dict[str, Any] = {kind: complete(kind, specs.get(kind)) for kind in get_args(Kind)}
    config = tokenizer_config.new_config(roles, settings)
    return TokenizerFile.assemble(model, map(AddedToken, tokens), ids, completed, config)


def find_files(source: object) -> FoundFiles:
    """A tokenizer's files, unchecked. A SentencePiece model is converted to `tokenizer.json`."""
    if not isinstance(source, str | os.PathLike):
        return _of_object(source)
    path = os.fspath(source)
    if isinstance(source, HubName) or (isinstance(source, str) and is_hub_name(source)):
        return _with_document(*list_folder(path, download_folder(path)))
    found = storage.stat(path)
    if found is None:
        raise InputError(f"{path} does not exist. Name a {TOKENIZER}, its folder, or a hub model.")
    if not found.is_folder and os.path.basename(path) != TOKENIZER:
        return _with_document(FoundFiles(path, {}), path)
    folder = path if found.is_folder else os.path.dirname(path)
    return _with_document(*list_folder(storage.join(folder, TOKENIZER), folder))


def _with_document(found: FoundFiles, path: str) -> FoundFiles:
    """`found` with its main file read. A SentencePiece model also adds to the config."""
    stated = {}
    if os.path.basename(path) != TOKENIZER:
        stated = found.json(SPECIAL_TOKENS_MAP) | found.json(TOKENIZER_CONFIG)
    document, config = detection.read(path, stated, found)
    found = found._replace(document=document)
    return found if config == stated else found.with_config(config)


def _of_object(source: Any) -> FoundFiles:
    origin = f"the {type(source).__name__} object"
    if hasattr(source, "backend_tokenizer"):
        return _of_transformers(source, origin)
    document = source if isinstance(source, Mapping) else getattr(source, "document", None)
    if isinstance(document, Mapping):
        text = json.dumps(dict(document))
    elif hasattr(source, "to_str"):
        text = source.to_str()
    else:
        raise InputError(
            f"{origin} is not a tokenizer. Give a path, a hub name, or a tokenizer of isotok, "
            "tokenizers or transformers."
        )
    files = getattr(source, "files", {})
    beside = {name: files[name] for name in filter(is_tokenizer_file, files)}
    return FoundFiles(origin, parse_json(text, origin), beside)


def _of_transformers(source: Any, origin: str) -> FoundFiles:
    with tempfile.TemporaryDirectory() as folder:
        source.save_pretrained(folder)
        found = _with_document(*list_folder(origin, folder))
    # A side that was set on the object is not saved.
    config = found.json(TOKENIZER_CONFIG)
    for key in ("padding_side", "truncation_side"):
        if getattr(source, key) != getattr(type(source), key):
            config[key] = getattr(source, key)
    return found.with_config(config)
