"""The splits of models that no preset has, each as the patterns that are applied in turn."""

from isotok.text.split_options import SEED_CODER
from isotok.text.splits import CONTRACTION, LEAD, PATTERNS

_BLANKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"

THREES_TO_A_BOUNDARY = r"\d{1,3}(?=(?:\d{3})*\b)"
THREES_FROM_THE_RIGHT = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"


def _cased(upper, lower, suffix=""):
    return f"{LEAD}[{upper}]*[{lower}]+{suffix}|{LEAD}[{upper}]+[{lower}]*{suffix}"


_KIMI_WORDS = _cased(_UPPER + r"&&[^\p{Han}]", _LOWER + r"&&[^\p{Han}]", CONTRACTION + "?")

SPLITS = {
    "nanochat": [
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,2}"
        r"| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+"
    ],
    "Seed-Coder": [SEED_CODER],
    "Threes to a word boundary, then Llama 3": [THREES_TO_A_BOUNDARY, PATTERNS["llama3"]],
    "Threes from the right, then Llama 3": [THREES_FROM_THE_RIGHT, PATTERNS["llama3"]],
    "510 digits, threes from the right, then DeepSeek V3": [
        r"\p{N}{1,510}",
        THREES_FROM_THE_RIGHT,
        *PATTERNS["deepseek-v3"][1:],
    ],
    "Kimi K2": [rf"[\p{{Han}}]+|{_KIMI_WORDS}|\p{{N}}{{1,3}}|{_SIGNS}[\r\n]*|{_BLANKS}"],
    "Tekken": [rf"{_cased(_UPPER, _LOWER)}|\p{{N}}|{_SIGNS}[\r\n/]*|{_BLANKS}"],
    "K-EXAONE": [
        rf"{CONTRACTION}|{LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+|\p{{N}}"
        rf"|{_SIGNS}[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+"
    ],
    "SmolLM": [r"\p{N}", PATTERNS["gpt2"]],
    "Falcon": [r"[\p{P}\$\+<=>\^~\|`]+", PATTERNS["gpt2"], "[0-9][0-9][0-9]"],
    "DeepSeek Coder": [
        r"[\r\n]",
        r"\s?\p{L}+",
        r"\s?\p{P}+",
        "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+",
        r"\p{N}",
    ],
    "SuperBPE": [r"\p{N}+", r"(?=(\d{3})+(?!\d))"],
}
