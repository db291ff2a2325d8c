"""What gigatoken 0.10 needs of a `tokenizer.json`, which it reads with no export."""

from isotok.formats import requirements
from isotok.formats.requirements import Refusal, is_byte_level, names
from isotok.formats.split_meaning import known_split
from isotok.text.specs import Spec
from isotok.text.splits import CONTRACTION, PATTERNS
from isotok.tokenizer_file import TokenizerFile

_SINGLE_PATTERNS = (
    *(str(PATTERNS[name]) for name in ("multilingual", "qwen2", "llama3", "o200k")),
    str(PATTERNS["gpt2"]).replace("'s|'t|'re|'ve|'m|'ll|'d", "'(?:[sdmt]|ll|ve|re)"),
    str(PATTERNS["llama3"]).replace(r"\s*[\r\n]+", r"\s*[\r\n]"),  # cl100k's
    str(PATTERNS["o200k"]).replace(f"{CONTRACTION}?", "").replace("{1,3}", ""),  # Tekken's
)
SPLITS = [
    *([pattern] for pattern in _SINGLE_PATTERNS),
    [pattern.replace(r"\r\n", "\r\n") for pattern in PATTERNS["deepseek-v3"]],
]
"""gigatoken compares patterns as text, so it refuses any other spelling of these."""


def require_same_ids(tokenizer: TokenizerFile) -> None:
    """Raise Refusal if gigatoken would refuse the file, or give other ids."""
    if tokenizer.format != "BPE" or is_byte_level(tokenizer) == tokenizer.byte_fallback:
        raise Refusal("it runs only BPE, either at byte level or with byte fallback.")
    requirements.require_no_affixes(tokenizer)
    for token in tokenizer.added:
        if token.single_word:
            raise Refusal(f"it would ignore `single_word` on {token.content!r}. Drop that flag.")
    if tokenizer.byte_fallback:
        _require_known_steps(tokenizer)
        if tokenizer.model.get("ignore_merges"):
            requirements.require_reachable(tokenizer)
        return
    if any(step["type"] != "NFC" for step in tokenizer.normalizers):
        raise Refusal(f"its only normalizer is NFC, and this is {names(tokenizer.normalizers)}.")
    requirements.require_all_bytes(tokenizer)
    if not _has_known_split(tokenizer):
        if (split := known_split(tokenizer.pre_tokenizers)) in PATTERNS:
            raise Refusal(f"it does not know the {split} split as this tokenizer spells it.")
        raise Refusal("it has only the splits that are compiled into it.")


def _has_known_split(tokenizer: TokenizerFile) -> bool:
    *splits, last = tokenizer.pre_tokenizers
    if not splits:
        is_bare = tokenizer.document["pre_tokenizer"]["type"] == "ByteLevel"
        return bool(is_bare and last["use_regex"])
    # It reads only the patterns, and passes over other steps and settings in silence.
    keep_matches = all(
        (step.get("behavior"), step.get("invert")) in (("Isolated", False), ("Removed", True))
        for step in splits
    )
    only_maps_bytes = last["type"] == "ByteLevel" and not (
        last["use_regex"] or last["add_prefix_space"]
    )
    patterns = [step.get("pattern", {}).get("Regex") for step in splits]
    return keep_matches and only_maps_bytes and patterns in SPLITS


def _require_known_steps(tokenizer: TokenizerFile) -> None:
    """Refuse a pipeline on characters that is not like SentencePiece's."""
    if not all(map(_is_known_normalizer, tokenizer.normalizers)):
        raise Refusal(f"it cannot run this normalizer ({names(tokenizer.normalizers)}).")
    escape = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    match tokenizer.pre_tokenizers:
        case [] | [{"type": "Metaspace", "replacement": "▁"}]:
            pass
        case [{"pattern": {"String": " "}, "behavior": "MergedWithPrevious"}] if (
            escape in tokenizer.normalizers
        ):
            pass  # Gemma's file splits at spaces when none is left.
        case steps:
            raise Refusal(f"with byte fallback, it cannot run this pre_tokenizer ({names(steps)}).")


def _is_known_normalizer(step: Spec) -> bool:
    if step["type"] == "Replace":
        return bool(step["pattern"].get("Regex", " {2,}") == " {2,}")
    return step["type"] in ("Prepend", "Strip", "Precompiled")
