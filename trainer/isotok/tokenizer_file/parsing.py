"""Any `tokenizer.json` that loaders accept, as it is spelled today."""

from typing import Any, get_args

from isotok.errors import InputError, shown
from isotok.models.formats import FORMATS
from isotok.text.specs import Kind, complete
from isotok.tokenizer_file.format2 import to_format_1

Json = dict[str, Any]


def respell(written: Json) -> Json:
    if not isinstance(written.get("model"), dict) or "vocab" not in written["model"]:
        raise InputError("it has no model with a vocabulary. Name a tokenizer.json.")
    version = written.get("version", "1.0")
    if version not in ("1.0", "2.0"):
        raise InputError(f"its format, {shown(version)}, is not 1.0 or 2.0. Upgrade isotok.")
    if version == "2.0":
        written = to_format_1(written)
    return {
        "version": "1.0",
        "truncation": written.get("truncation"),
        "padding": written.get("padding"),
        "added_tokens": [_added_token(entry) for entry in written.get("added_tokens") or ()],
        **{kind: complete(kind, written.get(kind)) for kind in get_args(Kind)},
        "model": _model(written["model"]),
    }


def _added_token(entry: Json) -> Json:
    if type(entry["id"]) is not int or not isinstance(entry["content"], str):
        raise InputError(f"the added token {shown(entry)} needs a whole `id` and text `content`.")
    special = bool(entry.get("special"))
    return {
        "id": entry["id"],
        "content": entry["content"],
        **{flag: bool(entry.get(flag)) for flag in ("single_word", "lstrip", "rstrip")},
        "normalized": bool(entry.get("normalized", not special)),
        "special": special,
    }


def _model(written: Json) -> Json:
    model = {"type": _type_of(written), **written}
    if model["type"] not in FORMATS:
        raise InputError(f"the model type {shown(model['type'])} is none of {', '.join(FORMATS)}.")
    vocab = model["vocab"]
    if model["type"] == "Unigram":
        sound = all(type(token) is str and type(score) in (int, float) for token, score in vocab)
    else:
        sound = set(map(type, vocab.values())) <= {int}
    if not sound:
        raise InputError("its vocabulary must give each token a number. Save it again.")
    if model["type"] == "BPE":
        model["merges"] = [_pair(merge) for merge in model["merges"] if not _is_header(merge)]
    return model


def _type_of(model: Json) -> str:
    """Early files do not say."""
    if "merges" in model:
        return "BPE"
    if isinstance(model["vocab"], list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def _is_header(merge: object) -> bool:
    return isinstance(merge, str) and merge.startswith("#version")


def _pair(merge: Any) -> list[str]:
    pair = merge.split(" ") if isinstance(merge, str) else merge
    if len(pair) != 2 or type(pair[0]) is not str or type(pair[1]) is not str:
        raise InputError(f"the merge {shown(merge)} is not two tokens. Save the file again.")
    return list(pair)
