"""Other programs' vocabulary files, as the files of an output folder."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from isotok.common.byte_level import FALLBACK_TOKENS, spell, unspell
from isotok.errors import ConfigError, InputError
from isotok.formats.vocabulary_files import (
    File,
    name_of,
    read_json_ids,
    read_lines_as_ids,
    read_merges,
    read_ranks,
)
from isotok.output_folder import with_manifest
from isotok.progress import warn
from isotok.text import AddedToken
from isotok.text.decoders import matching_decoder
from isotok.text.model_formats import merged
from isotok.text.patterns import dialects
from isotok.text.specs import Kind, complete
from isotok.text.splits import PATTERNS, byte_level_split
from isotok.tokenizer_file import TokenizerFile, tokenizer_config

Files = dict[str, bytes]

_BERT_ROLES = {"pad": "[PAD]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
# How tiktoken writes the GPT-2 split, which has a native scanner.
_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_FEW_UNMADE = 10
_NO_RANK = float("inf")


def tiktoken(file: File, pattern: str, special_tokens: Mapping[str, int]) -> Files:
    ranks = dict(sorted(read_ranks(file).items(), key=lambda entry: entry[1]))
    ids = {spell(token): rank for token, rank in ranks.items()}
    for token, id in special_tokens.items():
        if ids.setdefault(token, id) != id:
            raise InputError(f"The special token {token!r} has rank {ids[token]}. Rename it.")
    splits = [_last_merge(token, ranks) for token in ranks if len(token) > 1]
    model = {
        "type": "BPE",
        "ignore_merges": None in splits,
        "vocab": ids,
        "merges": [list(map(spell, split)) for split in splits if split],
    }
    specs = {"pre_tokenizer": _tiktoken_split(pattern), "decoder": {"type": "ByteLevel"}}
    return _files(model, specs, special_tokens, {})


def wordpiece(
    file: File, lowercase: bool, special_tokens: Iterable[str] | None, unknown: str, prefix: str
) -> Files:
    ids = read_lines_as_ids(file)
    _require_unknown(unknown, ids, file)
    roles = {"unk": unknown} | {role: token for role, token in _BERT_ROLES.items() if token in ids}
    specs: dict[str, Any] = {
        "normalizer": {"type": "BertNormalizer", "lowercase": lowercase},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": prefix},
    }
    if "cls" in roles and "sep" in roles:
        frame = {role: [roles[role], ids[roles[role]]] for role in ("sep", "cls")}
        specs["post_processor"] = {"type": "BertProcessing", **frame}
    model = {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": 100,
        "vocab": ids,
    }
    return _files(model, specs, roles.values() if special_tokens is None else special_tokens, roles)


def bpe(
    file: File,
    merges: File,
    pattern: str | None,
    special_tokens: Iterable[str] | None,
    unknown: str | None,
    prefix: str,
    suffix: str,
) -> Files:
    ids = read_json_ids(file)
    model = {
        "type": "BPE",
        "unk_token": unknown,
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "byte_fallback": all(token in ids for token in FALLBACK_TOKENS),
        "vocab": ids,
        "merges": read_merges(merges),
    }
    if unknown is not None:
        _require_unknown(unknown, ids, file)
    made = set(merged(model))
    specs: dict[str, Any]
    if pattern is None:
        split = {"type": "WhitespaceSplit"}
        decoder = matching_decoder(None, split, prefix, suffix, bool(model["byte_fallback"]))
        specs = {"pre_tokenizer": split, "decoder": decoder}
    elif spell(b" ") not in ids or any(unspell(token) is None for token in made):
        raise InputError(f"{name_of(file)} is not a byte-level vocabulary. Pass pattern=None.")
    else:
        specs = {"pre_tokenizer": byte_level_split(pattern), "decoder": {"type": "ByteLevel"}}
    bracketed = [t for t in ids if t not in made and re.fullmatch(r"<[^<>]+>|\[\w+\]", t)]
    ordinary = ids.keys() - bracketed
    if special_tokens is None:
        special_tokens = [token for token in bracketed if token not in FALLBACK_TOKENS]
    files = _files(model, specs, special_tokens, {"unk": unknown} if unknown else {})
    # Published vocabularies have a few tokens that no merge makes. Many mean that merges are lost.
    unmade = [t for t in ordinary - made if len(t.removeprefix(prefix).removesuffix(suffix)) > 1]
    if len(unmade) > max(_FEW_UNMADE, len(ids) // 100):
        message = (
            f"No merge in {name_of(merges)} makes {len(unmade):,} of the tokens, such as "
            f"{min(unmade)!r}. Check that the file is whole."
        )
        warn(message)
    return files


def _last_merge(token: bytes, ranks: Mapping[bytes, int]) -> list[bytes] | None:
    """The two tokens that tiktoken joins to make this one, if it ever does."""
    parts = [token[i : i + 1] for i in range(len(token))]
    if not all(part in ranks for part in parts):
        return None
    joined = [ranks.get(token[i : i + 2], _NO_RANK) for i in range(len(token) - 1)]
    while len(parts) > 2:
        if (lowest := min(joined)) == _NO_RANK:
            return None
        i = joined.index(lowest)
        parts[i] += parts.pop(i + 1)
        del joined[i]
        for left in range(max(i - 1, 0), min(i + 1, len(joined))):
            joined[left] = ranks.get(parts[left] + parts[left + 1], _NO_RANK)
    return parts


def _tiktoken_split(pattern: str) -> dict[str, Any]:
    if pattern in PATTERNS or pattern in (*PATTERNS.values(), _R50K):
        return byte_level_split("gpt2" if pattern == _R50K else pattern)
    if re.fullmatch(r"[\w-]*", pattern):
        raise ConfigError(f"{pattern!r} is no split pattern, nor one of {', '.join(PATTERNS)}.")
    spec = byte_level_split(dialects.from_tiktoken(pattern))
    # tiktoken keeps only what its pattern matches.
    spec["pretokenizers"][0] |= {"behavior": "Removed", "invert": True}
    return spec


def _require_unknown(token: str, ids: Mapping[str, int], file: File) -> None:
    if token not in ids:
        raise InputError(f"{name_of(file)} has no {token!r}. Name its unknown token in unk_token.")


def _files(
    model: dict[str, Any], specs: Mapping[str, Any], special: Iterable[str], roles: dict[str, str]
) -> Files:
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
    tokenizer = TokenizerFile.assemble(model, map(AddedToken, tokens), ids, completed, config)
    return with_manifest(tokenizer.to_files(), {}, None)
