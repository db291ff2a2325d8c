"""Detects the format of a tokenizer's main file.

A `tokenizer.json` or a SentencePiece model is read. Any other format is named, with a remedy.
"""

import codecs
import re
from collections.abc import Callable

from isotok import storage
from isotok.errors import InputError
from isotok.formats.transformers.classes import ADDS_BOS, ALTER_SENTENCEPIECE, CLASSES, class_for
from isotok.storage.small_files import read_bytes, read_text
from isotok.tokenizer_file.locating import MAX_BYTES, FoundFiles
from isotok.tokenizer_file.names import FAIRSEQ_MODEL, MODEL_CONFIG, TOKENIZER
from isotok.tokenizer_file.parsing import Json, parse_json
from isotok.tokenizer_file.tokenizer_config import PLAIN_CLASS, family_of

_HEAD_BYTES = 4096

_SAVE = "then `save` the result and name that folder"
_BPE = f"Read it with `isotok.Tokenizer.from_bpe(vocab_json, merges_txt)`, {_SAVE}."
# The first piece: a field of bytes that starts with its text, which a score or a type follows.
_SENTENCEPIECE = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7d]")
# How each format starts, its name, and what to do with it. The first match counts.
_FORMATS: tuple[tuple[bytes, str, str], ...] = (
    (
        rb"GGUF",
        "a GGUF file",
        "Read it with `transformers.AutoTokenizer.from_pretrained(folder, gguf_file=name)`, "
        "then `save_pretrained` the result and name that folder.",
    ),
    (
        rb'.{4}\0{4}\{\s*"|PK\x03\x04.{26}[^\0]*data\.pkl',
        "a safetensors file or a PyTorch checkpoint, which holds weights and no tokenizer",
        f"Name the folder or hub model that it came from, or the {TOKENIZER} there.",
    ),
    (
        rb"PK\x03\x04|.{257}ustar|\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY",
        "an archive or a compressed file",
        f"Unpack it, and name the {TOKENIZER} or SentencePiece model inside.",
    ),
    (
        rb"\x80[\x02-\x05]",
        "a pickle, which can run code when it is read",
        "If you trust it, read it with `pickle.load`, and save the tokenizer in it to a folder.",
    ),
    (rb"PAR1|ARROW1", "a table of data", f"Name a {TOKENIZER} or its folder."),
    (rb"\s*(?i:<!doctype html|<html)", "a web page", "Download the raw file, not its page."),
    (rb"#version: ", "a merges.txt", _BPE),
    (
        rb"(?:(?:[\w+/]{4})*[\w+/]{2}[\w+/=]= \d+\r?\n){2}",
        "a file of tiktoken ranks",
        f"Read it with `isotok.Tokenizer.from_tiktoken(path, pattern, special_tokens)`, {_SAVE}.",
    ),
    (
        rb"(?:[^\t\n]+\t-?\d[\d.e+-]*\r?\n){3}",
        "a SentencePiece .vocab listing",
        "Name the .model file that was written with it.",
    ),
    (rb'(?!\{\s*")(?:\S+ \S+\r?\n){8}', "a merges.txt", _BPE),
    (
        rb'(?!\{\s*"|\[\s*["{\[\d])(?:\S+\r?\n){5}',
        "a vocab.txt, with a token on each line",
        f"Read it with `isotok.Tokenizer.from_wordpiece(path)`, {_SAVE}.",
    ),
)
_JSON_FORMATS: tuple[tuple[Callable[[Json], bool], str, str], ...] = (
    (lambda data: set(map(type, data.values())) == {int}, "a vocab.json", _BPE),
    (
        lambda data: isinstance(data.get("vocab"), list) and "config" in data,
        "Mistral's tekken.json",
        "Read it with `transformers.integrations.mistral.convert_tekken_tokenizer(path)`, "
        "then `save_pretrained` the result and name that folder.",
    ),
    (
        lambda data: "pattern" in data and "special_tokens" in data,
        "the settings of a tiktoken export",
        "Pass them to `isotok.Tokenizer.from_tiktoken(ranks, pattern, special_tokens)`.",
    ),
    (
        lambda data: not data.keys().isdisjoint(("tokenizer_class", "model_type", "eos_token")),
        "a settings file of transformers",
        "Name its folder.",
    ),
)


def read(path: str, config: Json, folder: FoundFiles) -> tuple[Json, Json]:
    """The file as a `tokenizer.json`, and `config` with the roles that the file adds to it."""
    head = _head(path)
    if _SENTENCEPIECE.match(head) and head[4 + head[3] :][:1] in (b"\x15", b"\x18"):
        return _from_sentencepiece(path, config, folder)
    for start, name, remedy in _FORMATS:
        if re.match(start, head.removeprefix(codecs.BOM_UTF8), re.DOTALL):
            raise InputError(f"{path} is {name}. {remedy}")
    data = parse_json(read_text(path, MAX_BYTES), path)
    for fits, name, remedy in () if isinstance(data.get("model"), dict) else _JSON_FORMATS:
        if fits(data):
            raise InputError(f"{path} is {name}. {remedy}")
    return data, config


def _head(path: str) -> bytes:
    """The start of a file, which may be a model's weights and too large to read whole."""
    try:
        with storage.open_input(path) as file:
            return file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _from_sentencepiece(path: str, config: Json, folder: FoundFiles) -> tuple[Json, Json]:
    # Imported late, so that loading a tokenizer.json does not pay for it.
    from isotok.formats.sentencepiece.reading import convert

    model = folder.json(MODEL_CONFIG)
    classes = config.get("tokenizer_class"), model.get("tokenizer_class")
    name = next(filter(None, classes), class_for(model.get("model_type")))
    family = family_of({"tokenizer_class": name})
    is_altered = family in ALTER_SENTENCEPIECE or path.endswith(FAIRSEQ_MODEL)
    if path != folder.origin and (is_altered or config.get("extra_ids")):
        raise InputError(
            f"{path} has no {TOKENIZER} beside it, and the model's class in transformers gives "
            "other ids than SentencePiece does. For the model's ids, load the folder with "
            "`transformers.AutoTokenizer`, then `save_pretrained` the result and name that folder. "
            "For SentencePiece's ids, name the file itself."
        )
    adds_bos = {"add_bos_token": ADDS_BOS.get(family)}
    document, roles = convert(read_bytes(path, MAX_BYTES), path, adds_bos | config)
    stated = {key: value for key, value in config.items() if value is not None}
    named = {f"{role}_token": token for role, token in roles.items()}
    # A model's own class would build another pipeline, so only what it decides is kept.
    decided = known.decisions() if (known := CLASSES.get(family)) else {}
    return document, {**decided, **named, **stated, "tokenizer_class": PLAIN_CLASS}
