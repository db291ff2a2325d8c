"""tiktoken's files: the ranks, and a JSON file with the rest of what `tiktoken.Encoding` takes."""

import base64
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from isotok.common.byte_level import ALPHABET, spell, unspell
from isotok.errors import ConfigError, InputError
from isotok.formats import requirements
from isotok.formats.loading import from_vocabulary
from isotok.formats.requirements import Refusal, Rendered, is_byte_level, names
from isotok.formats.split_meaning import known_split
from isotok.formats.text_files import File, add_once, line_error, read_lines
from isotok.text.patterns.dialects import from_tiktoken, to_tiktoken
from isotok.text.splits import LINE_PATTERNS, PATTERNS, byte_level_split
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.writing import to_json

FILES = RANKS, SETTINGS = "tokenizer.tiktoken", "tokenizer.tiktoken.json"
FORMAT_VERSION = 1
# GPT-2's pattern with single digits. Spaces before a digit end a piece, so they stay together.
_SMOLLM = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"
# How tiktoken writes the GPT-2 split, which has a native scanner.
_R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
_EMPTY = "="
"""How a file of ranks writes the empty token, which Whisper's has."""
_NO_RANK = float("inf")


def read(file: File, pattern: str, special_tokens: Mapping[str, int]) -> TokenizerFile:
    """A file of ranks as byte-level BPE. See `Tokenizer.from_tiktoken`."""
    ranks = dict(sorted(_read_ranks(file).items(), key=lambda entry: entry[1]))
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
    return from_vocabulary(model, specs, special_tokens, {})


def _read_ranks(file: File) -> dict[bytes, int]:
    """The rank of each token. A line of the file has a token in base64, then its rank."""
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(read_lines(file), 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            token = b"" if encoded == _EMPTY else base64.b64decode(encoded, validate=True)
            rank = int(digits)
        except ValueError:
            raise line_error(file, number, "expected a token in base64, then its rank.") from None
        add_once(ranks, token, rank, file, number)
    return ranks


def _last_merge(token: bytes, ranks: Mapping[bytes, int]) -> list[bytes] | None:
    """The two tokens that tiktoken joins to make `token`, or None if no merge makes it."""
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
    spec = byte_level_split(from_tiktoken(pattern))
    # tiktoken keeps only what its pattern matches.
    spec["pretokenizers"][0] |= {"behavior": "Removed", "invert": True}
    return spec


def render(tokenizer: TokenizerFile) -> Rendered:
    """The ranks and the settings. Raises Refusal if tiktoken would give other ids."""
    require_same_ids(tokenizer)
    ranks = sorted(
        (id, unspell(token)) for token, id in requirements.ordinary_tokens(tokenizer).items()
    )
    settings = {
        "format_version": FORMAT_VERSION,
        "pattern": _pattern(tokenizer),
        "special_tokens": {token.content: id for token, id in tokenizer.added.items()},
    }
    lines = (f"{base64.b64encode(raw or b'').decode() or _EMPTY} {id}\n" for id, raw in ranks)
    return Rendered({RANKS: "".join(lines).encode(), SETTINGS: to_json(settings)})


def require_same_ids(tokenizer: TokenizerFile) -> None:
    """Raise Refusal if tiktoken would give other ids."""
    if tokenizer.format != "BPE" or not is_byte_level(tokenizer):
        raise Refusal("it runs only byte-level BPE.")
    requirements.require_no_affixes(tokenizer)
    requirements.require_no_normalizer(tokenizer)
    requirements.require_plain_added_tokens(tokenizer)
    for shorter, longer in pairwise(sorted(token.content for token in tokenizer.added)):
        if longer.startswith(shorter):
            raise Refusal(f"it may match {shorter!r} where the text has {longer!r}. Rename one.")
    _pattern(tokenizer)
    requirements.require_all_bytes(tokenizer)
    for first, second in pairwise(requirements.merge_order(tokenizer)):
        if tokenizer.ids[first] > tokenizer.ids[second]:
            raise Refusal(
                f"it merges in the order of the ids, but {first!r} (id {tokenizer.ids[first]}) "
                f"is merged before {second!r} (id {tokenizer.ids[second]})."
            )
    if tokenizer.model.get("ignore_merges"):
        requirements.require_no_unlisted_merges(tokenizer)  # It looks whole words up too.
    else:
        requirements.require_reachable(tokenizer)
    if not requirements.ordinary_tokens(tokenizer).keys() >= set(ALPHABET):
        raise Refusal("it cannot give a single byte and an added token the same id.")


def _pattern(tokenizer: TokenizerFile) -> str:
    """The single pattern, in tiktoken's dialect, that splits text as the pre-tokenizer does."""
    if tokenizer.pre_tokenizers[-1].get("add_prefix_space"):
        raise Refusal("it adds no space before the text. Set `add_prefix_space: false`.")
    match tokenizer.pre_tokenizers:
        case [{"use_regex": True}]:
            return str(PATTERNS["gpt2"])
        case [_]:
            return r"[\s\S]+"
        case [{"type": "Split", "pattern": {"Regex": str(pattern)}} as split, {"use_regex": False}]:
            if split["behavior"] == "Isolated" or (
                split["behavior"] == "Removed" and split["invert"]
            ):
                return _translate(pattern, keeps_gaps=split["behavior"] == "Isolated")
        case chain if known_split(chain) == "smollm":
            return _SMOLLM
    raise Refusal(
        "it splits text with one pattern and keeps each match as a word, "
        f"but this pre_tokenizer is {names(tokenizer.pre_tokenizers)}."
    )


def _translate(pattern: str, keeps_gaps: bool) -> str:
    if pattern in (*PATTERNS.values(), *LINE_PATTERNS.values()):
        return pattern  # These match all text.
    try:
        pattern = to_tiktoken(pattern)
    except ValueError as error:
        raise Refusal(str(error)) from None
    # tiktoken drops whatever its pattern misses, so each stretch between matches must match too.
    return rf"(?:{pattern})|(?:(?!{pattern})[\s\S])+" if keeps_gaps else pattern
