"""Checks any `tokenizer.json` that `tokenizers` accepts, and puts it in one canonical form."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, get_args

from isotok.errors import InputError, IsotokError, shown
from isotok.text.model_formats import FORMATS
from isotok.text.specs import Kind, complete
from isotok.tokenizer_file.format2 import to_format_1

Json = dict[str, Any]

_HALF_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")
_MAX_SCORE = 3.4e38  # SentencePiece and GGUF hold scores in 32 bits.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@contextmanager
def faults_of(origin: str, kind: str = "tokenizer.json") -> Iterator[None]:
    """Turn any error in reading a file of this `kind` into an InputError that names `origin`."""
    try:
        yield
    except IsotokError as error:
        if str(error).startswith(origin.removesuffix(kind) or origin):
            raise
        raise InputError(f"{origin}: {error}") from None
    except _MALFORMED as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{origin} is not a valid {kind}: {fault}. Save or download it again."
        ) from None


def parse_json(text: str, origin: str, **options: Any) -> Json:
    """A file that holds one JSON object. `options` are those of `json.loads`."""
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{origin} is a Git LFS pointer. Fetch the file with `git lfs pull`.")
    try:
        data = json.loads(text, **options)
        # The plain searches are ten times as fast, and nearly always settle it.
        if ("\\ud" in text or "\\uD" in text) and _HALF_CHARACTER.search(text):
            json.dumps(data, ensure_ascii=False).encode()
    except InputError:  # From a hook in `options`.
        raise
    except json.JSONDecodeError as error:
        place = f"{origin}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: this is not JSON ({error.msg}). Is the file whole?") from None
    except UnicodeEncodeError:
        raise InputError(f"{origin} escapes half of a character. Remove that token.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{origin} has nesting or numbers too deep for a tokenizer.") from None
    if not isinstance(data, dict):
        raise InputError(f"{origin} must hold a JSON object. Is it the right file?")
    return data


def canonical(written: Json) -> Json:
    """Format 1.0 as `tokenizers` saves it today, with defaults filled in and keys in order."""
    if not isinstance(written.get("model"), dict) or "vocab" not in written["model"]:
        raise InputError("it has no model with a vocabulary. Name a tokenizer.json.")
    version = written.get("version", "1.0")
    if version not in ("1.0", "2.0"):
        raise InputError(f"its format, {shown(version)}, is not 1.0 or 2.0. Upgrade isotok.")
    if version == "2.0":
        written = to_format_1(written)
    match written.get("padding"):
        case None | {"pad_id": int(), "pad_token": str()}:
            pass
        case padding:
            raise InputError(f"its padding, {shown(padding)}, needs a pad_id and a pad_token.")
    document: Json = {
        "version": "1.0",
        "truncation": written.get("truncation"),
        "padding": written.get("padding"),
        "added_tokens": [added_entry(entry) for entry in written.get("added_tokens") or ()],
        **{kind: complete(kind, written.get(kind)) for kind in get_args(Kind)},
        "model": _model(written["model"]),
    }
    # Python reads NaN and infinity, but JSON has no way to write them.
    json.dumps(document | {"model": document["model"] | {"vocab": 0, "merges": 0}}, allow_nan=False)
    return document


def added_entry(entry: Json) -> Json:
    """An entry of `added_tokens`, checked and with every flag filled in."""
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
    for token, score in vocab if model["type"] == "Unigram" else ():
        if not abs(score) <= _MAX_SCORE:
            raise InputError(
                f"the score of {shown(token)}, {shown(score)}, is not within ±{_MAX_SCORE}. "
                "Save it again."
            )
    unknown_id = model.get("unk_id")
    if unknown_id is not None and not (isinstance(vocab, list) and 0 <= unknown_id < len(vocab)):
        raise InputError(f"its unk_id, {shown(unknown_id)}, is no token's id. Save it again.")
    for key in ("unk_token", "continuing_subword_prefix", "end_of_word_suffix"):
        if not isinstance(model.get(key), str | None):
            raise InputError(f"its {key} must be text. Save it again.")
    if model["type"] == "BPE":
        if not _are_pairs(merges := model["merges"]):
            model["merges"] = [_pair(m) for m in merges if not str(m).startswith("#version")]
        _check_merges(model["merges"], model.get("continuing_subword_prefix") or "")
    return model


def _check_merges(merges: list[list[str]], prefix: str) -> None:
    """Refuse the merges that crash `tokenizers`, which cuts the prefix off without a check."""
    if not prefix and all(map(all, merges)):
        return
    for number, (left, right) in enumerate(merges, 1):
        if not (left and right and right.startswith(prefix)):
            fault = f"lacks the prefix {shown(prefix)}" if left and right else "has an empty token"
            raise InputError(f"merge {number}, {shown(left)} + {shown(right)}, {fault}. Remove it.")


def _type_of(model: Json) -> str:
    """The oldest files state no model type, so it is told from the keys."""
    if "merges" in model:
        return "BPE"
    if isinstance(model["vocab"], list):
        return "Unigram"
    return "WordPiece" if "continuing_subword_prefix" in model else "WordLevel"


def _are_pairs(merges: Any) -> bool:
    """Whether every merge is a list of two strings. This avoids a slow loop in Python."""
    return (
        type(merges) is list
        and set(map(type, merges)) <= {list}
        and set(map(len, merges)) <= {2}
        and set(map(type, chain.from_iterable(merges))) <= {str}
    )


def _pair(merge: Any) -> list[str]:
    pair = merge.split(" ") if isinstance(merge, str) else merge
    if len(pair) != 2 or type(pair[0]) is not str or type(pair[1]) is not str:
        raise InputError(f"the merge {shown(merge)} is not two tokens. Save the file again.")
    return list(pair)
