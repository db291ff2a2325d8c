"""Awkward text, and a spec for every normalizer and pre-tokenizer with every option."""

import random
from functools import cache
from itertools import product, zip_longest

from isotok.config.presets import PRESET_NAMES, preset
from isotok.text import AddedToken, unicode
from isotok.text.splits import LINE_PATTERNS, MARKED_PATTERNS, byte_level_split
from tests.text.loader import precompiled

KINDS = [
    "abstdlre",
    "ASTKZ",
    "0129",
    *[" "] * 3,
    "\n",
    "\r\n\t",
    "'-.!<=>/_",
    "\x00\x1c\x7f\x85\xad\u200b\ufeff\ufffd",
    "\xa0\u2003\u2028\u3000▁",
    "éÅñİıſßΣςǅЖяẛ\u212b\u1e69",
    "\u0301\u0323\u0307\u0338\u0345\u0344\u0f73\u3099\uff9e",
    "中文あかカー。、豈𠮷",
    "가각\u1100\u1161\u11a8ㄱㅏ",
    "कषि\u094d\u093c\u0b47\u0b3e\u0600\u0d4eกำ",
    "½²٣Ⅷﬁ™㍿\u32ffｶＡ¨…",
    "😀©\u200d\ufe0f🇫🇷\U0001f3fd\U000e0fff",
    ["'s", "'LL", "ab", "aab", "--", "  ", "\r\n"],
]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
BOTH = [True, False]


def texts(seed, count, extra=()):
    """Each draws on a few kinds of character, so that rare neighbours meet."""
    dice = random.Random(seed)
    made = []
    for _ in range(count):
        kinds = [*dice.sample(KINDS, dice.randint(1, 5)), *([extra] if extra else [])]
        length = dice.choice([0, 1, 2, 5, 12, 12, 30])
        made.append("".join(dice.choice(dice.choice(kinds)) for _ in range(length)))
    return made


@cache
def every_character():
    return "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))


@cache
def assigned_characters():
    """Without private use, and without the ideographs past the first plane."""
    kept = unicode.complement(unicode.union(*map(unicode.ranges, ["Cn", "Co"])))
    codes = (code for first, last in kept.tolist() for code in range(first, last + 1))
    return "".join(chr(c) for c in codes if not (0xD800 <= c < 0xE000 or 0x20000 <= c < 0xE0000))


def first_difference(ours, theirs):
    """pytest would take minutes to show how two long sequences differ."""
    if ours == theirs:
        return None
    return next((at, a, b) for at, (a, b) in enumerate(zip_longest(ours, theirs)) if a != b)


def name(spec):
    return spec if isinstance(spec, str) else spec["type"]


def _variants(kind, **options):
    return [
        {"type": kind, **dict(zip(options, values, strict=True))}
        for values in product(*options.values())
    ]


def _patterns(strings, regexes):
    return [*({"String": text} for text in strings), *({"Regex": text} for text in regexes)]


NORMALIZERS = [
    *({"type": kind} for kind in ["NFC", "NFD", "NFKC", "NFKD", "Nmt", "Lowercase"]),
    {"type": "StripAccents"},
    {"type": "ByteLevel"},
    precompiled(),
    *_variants(
        "BertNormalizer",
        clean_text=BOTH,
        handle_chinese_chars=BOTH,
        strip_accents=[None, *BOTH],
        lowercase=BOTH,
    ),
    *_variants("Strip", strip_left=BOTH, strip_right=BOTH),
    *_variants("Prepend", prepend=["▁", "a b"]),
    *_variants(
        "Replace",
        pattern=_patterns([" ", "ab", "--"], [" {2,}", r"\s+", r"\p{M}", "a|b$", r"(?<=a)\w"]),
        content=["", " ", "é▁"],
    ),
]
PRE_TOKENIZERS = [
    *({"type": kind} for kind in ["BertPreTokenizer", "Whitespace", "WhitespaceSplit"]),
    {"type": "UnicodeScripts"},
    *_variants("ByteLevel", add_prefix_space=BOTH, use_regex=BOTH),
    *_variants("CharDelimiterSplit", delimiter=" é"),
    *_variants("Digits", individual_digits=BOTH),
    *_variants("FixedLength", length=[1, 3]),
    *_variants(
        "Metaspace", replacement="▁_", prepend_scheme=["always", "first", "never"], split=BOTH
    ),
    *_variants("Punctuation", behavior=BEHAVIORS),
    *_variants(
        "Split",
        pattern=_patterns([" ", "ab"], [r"\s+", r"\w+|[^\w\s]", r"\d*", r" ?\p{L}+(?!\d)"]),
        behavior=BEHAVIORS,
        invert=BOTH,
    ),
]
TOKENS = ["<s>", "<s><s>", "ab", "A", "é", "[X Y]", "中文", "\n\n", "b'"]

_MASK = [AddedToken("<s>", normalized=True), AddedToken("<mask>", normalized=True, lstrip=True)]
_ONE_SPACE = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
_SMALL_DIGITS = MARKED_PATTERNS["llama3"].replace("{1,3}", "{1,2}")
WELL_KNOWN = {
    **{
        key: (chosen.normalizer, chosen.pre_tokenizer, chosen.first + chosen.last)
        for key, chosen in zip(PRESET_NAMES, map(preset, PRESET_NAMES), strict=True)
    },
    **{f"lines-{n}": (None, byte_level_split(p), []) for n, p in LINE_PATTERNS.items()},
    **{f"{n}-marks": (None, byte_level_split(p), []) for n, p in MARKED_PATTERNS.items()},
    "custom": (None, byte_level_split(_SMALL_DIGITS), []),
    "roberta": (None, {"type": "ByteLevel", "add_prefix_space": True}, _MASK),
    "xlm-roberta": (precompiled(), ["WhitespaceSplit", "Metaspace"], _MASK),
    "flan-t5": ([precompiled(), _ONE_SPACE], "Metaspace", [AddedToken("</s>")]),
    "mistral": (None, {"type": "Metaspace", "prepend_scheme": "first", "split": False}, _MASK),
    "starcoder": (None, ["Digits", {"type": "ByteLevel", "add_prefix_space": False}], []),
}


def by_type(specs):
    grouped = {}
    for spec in specs:
        grouped.setdefault(spec["type"], []).append(spec)
    return grouped


def pipeline_parts(seed):
    """A random normalizer, pre-tokenizer and list of added tokens."""
    dice = random.Random(seed)

    def some(specs, counts):
        kinds = list(by_type(specs).values())
        return [dice.choice(dice.choice(kinds)) for _ in range(dice.choice(counts))]

    added = [
        AddedToken(content, *(dice.random() < 0.3 for _ in range(5)))
        for content in dice.sample(TOKENS, dice.choice([0, 1, 3]))
    ]
    return some(NORMALIZERS, [0, 1, 1, 2, 3]), some(PRE_TOKENIZERS, [0, 1, 1, 2, 2, 3]), added
