"""Whether each inference library would run a tokenizer with the same ids.

A library that needs an export is judged by that export's checks, so the two cannot disagree.
"""

from collections.abc import Callable
from typing import NamedTuple

from isotok.formats import gguf, gigatoken, tiktoken
from isotok.formats.requirements import Refusal, Rendered, is_byte_level
from isotok.formats.sentencepiece import writing
from isotok.text.split_options import MISREAD_PATTERNS
from isotok.tokenizer_file import TokenizerFile, load_check
from isotok.tokenizer_file.names import TOKENIZER


class Verdict(NamedTuple):
    library: str
    runs: bool
    reason: str | None
    """Why the library does not run the tokenizer or, if it does, the texts that are exceptions."""
    nearest: str | None = None
    """How to change the config so that the library runs the result."""


def judge(library: str, tokenizer: TokenizerFile) -> Verdict:
    """The verdict of one of `LIBRARIES`. The library need not be installed."""
    try:
        rendered = LIBRARIES[library](tokenizer)
    except Refusal as refusal:
        return Verdict(library, False, str(refusal))
    return Verdict(library, True, rendered.warning if rendered else None)


def _tokenizers_0(tokenizer: TokenizerFile) -> None:
    if not load_check.is_strict() and (why := load_check.refusal(tokenizer.to_files()[TOKENIZER])):
        raise Refusal(f"{why}.")


def _tokenizers_1(tokenizer: TokenizerFile) -> None:
    kinds = [step["type"] for step in tokenizer.pre_tokenizers]
    if is_byte_level(tokenizer):
        if tokenizer.format != "BPE":
            raise Refusal("it runs only BPE at byte level.")
        if "ByteLevel" in kinds[:-1]:
            raise Refusal("it runs ByteLevel only as the last pre-tokenizer.")
        if len(kinds) > 1 and tokenizer.pre_tokenizers[-1]["add_prefix_space"]:
            raise Refusal("it runs ByteLevel with `add_prefix_space` only on its own.")
    if "Metaspace" in kinds[2 if kinds[:1] == ["WhitespaceSplit"] else 1 :]:
        raise Refusal("it runs Metaspace only as the first step, or after WhitespaceSplit.")
    if misread_digits(tokenizer):
        raise Refusal("it takes this pattern for Llama 3's, and cuts numbers into threes.")


def misread_digits(tokenizer: TokenizerFile) -> object:
    """The `digits` of a split that `tokenizers` 1.0 misreads, or None if there is no such split."""
    patterns = (step.get("pattern", {}).get("Regex") for step in tokenizer.pre_tokenizers)
    return next(filter(None, map(MISREAD_PATTERNS.get, patterns)), None)


LIBRARIES: dict[str, Callable[[TokenizerFile], Rendered | None]] = {
    "tokenizers 0.23": _tokenizers_0,
    "tokenizers 1.x": _tokenizers_1,
    "tiktoken": tiktoken.require_same_ids,
    "SentencePiece": lambda tokenizer: writing.describe(tokenizer)[1],
    "llama.cpp": lambda tokenizer: gguf.describe(tokenizer)[1],
    "gigatoken": gigatoken.require_same_ids,
}
"""Each function raises Refusal if its library would refuse the tokenizer, or give other ids."""
