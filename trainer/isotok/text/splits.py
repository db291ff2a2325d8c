"""The split patterns of the byte-level presets."""

from collections.abc import Sequence
from typing import Any

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
_BLANKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def _either(*alternatives: str) -> str:
    return "|".join(alternatives)


PATTERNS: dict[str, str | tuple[str, ...]] = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "llama3": _either(
        CONTRACTION, LEAD + r"\p{L}+", r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n]*", _BLANKS
    ),
    "qwen2": _either(
        CONTRACTION, LEAD + r"\p{L}+", r"\p{N}", r" ?[^\s\p{L}\p{N}]+[\r\n]*", _BLANKS
    ),
    "multilingual": _either(
        CONTRACTION,
        LEAD + r"[\p{L}\p{M}]+",
        r"\p{N}",
        r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*",
        _BLANKS,
    ),
    "o200k": _either(
        f"{LEAD}{_UPPER}*{_LOWER}+{CONTRACTION}?",
        f"{LEAD}{_UPPER}+{_LOWER}*{CONTRACTION}?",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
        _BLANKS,
    ),
    "deepseek-v3": (
        r"\p{N}{1,3}",
        "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
        _either(
            r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+""",
            r"[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+",
            r" ?[\p{P}\p{S}]+[\r\n]*",
            _BLANKS,
        ),
    ),
}

MARKED_PATTERNS = {
    "gpt2": _either(
        r"'s|'t|'re|'ve|'m|'ll|'d| ?[\p{L}\p{M}]+| ?\p{N}+",
        r" ?[^\s\p{L}\p{M}\p{N}]+|\s+(?!\S)|\s+",
    ),
    "llama3": _either(
        CONTRACTION,
        LEAD + r"[\p{L}\p{M}]+",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*",
        _BLANKS,
    ),
}
"""Presets' splits, changed to keep combining marks in words. Other text splits the same."""

LINE_PATTERNS = {
    1: r"\p{N}|[^\r\n\p{N}]+[\r\n]*|[\r\n]+",
    3: r"\p{N}{1,3}|[^\r\n\p{N}]+[\r\n]*|[\r\n]+",
}
"""The looser splits that superwords ship with, by the longest group of digits."""


def byte_level_split(split: str | Sequence[str]) -> dict[str, Any]:
    """The pre-tokenizer for a preset's name, a pattern, or patterns to apply in turn."""
    patterns = PATTERNS.get(split, split) if isinstance(split, str) else split
    steps: list[dict[str, Any]] = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in ([patterns] if isinstance(patterns, str) else patterns)
    ]
    to_bytes = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": False,
    }
    return {"type": "Sequence", "pretokenizers": [*steps, to_bytes]}
