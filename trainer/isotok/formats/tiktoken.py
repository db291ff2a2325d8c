"""Ranks for tiktoken, and a JSON file with the rest of what `tiktoken.Encoding` takes."""

import base64
from itertools import pairwise

from isotok.common.byte_level import unspell
from isotok.formats import requirements
from isotok.formats.requirements import Refusal, Rendered, is_byte_level, names
from isotok.formats.split_meaning import known_split
from isotok.text.patterns.dialects import to_tiktoken
from isotok.text.splits import LINE_PATTERNS, PATTERNS
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.writing import to_json

FILES = RANKS, SETTINGS = "tokenizer.tiktoken", "tokenizer.tiktoken.json"
FORMAT_VERSION = 1
# GPT-2's pattern with single digits. Spaces before a digit end a piece, so they stay together.
_SMOLLM = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"


def render(tokenizer: TokenizerFile) -> Rendered:
    if tokenizer.format != "BPE" or not is_byte_level(tokenizer):
        raise Refusal("it runs only byte-level BPE.")
    requirements.require_no_affixes(tokenizer)
    requirements.require_no_normalizer(tokenizer)
    requirements.require_plain_added_tokens(tokenizer)
    for shorter, longer in pairwise(sorted(token.content for token in tokenizer.added)):
        if longer.startswith(shorter):
            raise Refusal(f"it may match {shorter!r} where the text has {longer!r}. Rename one.")
    pattern = _pattern(tokenizer)
    requirements.require_all_bytes(tokenizer)
    if pair := requirements.first_out_of_order(tokenizer, requirements.merge_order(tokenizer)):
        earlier, later = (f"{token!r} (id {tokenizer.ids[token]})" for token in pair)
        raise Refusal(f"it merges in the order of the ids, but {earlier} is merged before {later}.")
    if tokenizer.model.get("ignore_merges"):
        requirements.require_no_unlisted_merges(tokenizer)  # It looks whole words up too.
    else:
        requirements.require_reachable(tokenizer)
    ranks = sorted(
        (id, unspell(token)) for token, id in requirements.ordinary_tokens(tokenizer).items()
    )
    if sum(len(raw or b"") == 1 for _, raw in ranks) < 256:
        raise Refusal("it cannot give a single byte and an added token the same id.")
    settings = {
        "format_version": FORMAT_VERSION,
        "pattern": pattern,
        "special_tokens": {token.content: id for token, id in tokenizer.added.items()},
    }
    files = {
        RANKS: b"".join(b"%b %d\n" % (base64.b64encode(raw or b""), id) for id, raw in ranks),
        SETTINGS: to_json(settings),
    }
    return Rendered(files)


def _pattern(tokenizer: TokenizerFile) -> str:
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
