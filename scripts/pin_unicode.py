"""Write trainer/isotok/text/unicode_tables.txt by asking tokenizers 0.23 about every code point.

The loader mixes tables from several versions of Unicode, so no one release of the standard would
agree with it. Run this with `fonttools` installed, which supplies only the names of the scripts.
A change in the output changes trained tokenizers.
"""

import json
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import tokenizers
from fontTools.unicodedata import Scripts
from tokenizers import Regex, normalizers, pre_tokenizers

TARGET = Path(__file__).parents[1] / "trainer/isotok/text/unicode_tables.txt"
FORMAT = 1
CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
EVERYTHING = "".join(CHARACTERS)
ACUTE = "\u0301"

CATEGORIES = """
    L=Letter LC=Cased_Letter Lu=Uppercase_Letter Ll=Lowercase_Letter Lt=Titlecase_Letter
    Lm=Modifier_Letter Lo=Other_Letter M=Mark Mn=Nonspacing_Mark Mc=Spacing_Mark Me=Enclosing_Mark
    N=Number Nd=Decimal_Number Nl=Letter_Number No=Other_Number P=Punctuation
    Pc=Connector_Punctuation Pd=Dash_Punctuation Ps=Open_Punctuation Pe=Close_Punctuation
    Pi=Initial_Punctuation Pf=Final_Punctuation Po=Other_Punctuation S=Symbol Sm=Math_Symbol
    Sc=Currency_Symbol Sk=Modifier_Symbol So=Other_Symbol Z=Separator Zs=Space_Separator
    Zl=Line_Separator Zp=Paragraph_Separator C=Other Cc=Control Cf=Format Cs=Surrogate
    Co=Private_Use Cn=Unassigned
"""
PROPERTIES = """
    Any Assigned Alphabetic Uppercase Lowercase Cased White_Space Ideographic Unified_Ideograph
    Emoji Emoji_Presentation Emoji_Modifier Emoji_Modifier_Base Emoji_Component
    Extended_Pictographic Regional_Indicator Math Dash Diacritic Hex_Digit Quotation_Mark
    Terminal_Punctuation Sentence_Terminal Default_Ignorable_Code_Point XID_Start XID_Continue
"""
POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"

Table = tuple[str, object]


def ranges(members: Iterable[str]) -> list[int]:
    """The first and last code point of each run."""
    bounds: list[int] = []
    for code in map(ord, members):
        if bounds and bounds[-1] == code - 1:
            bounds[-1] = code
        else:
            bounds += [code, code]
    return bounds


def matches(pattern: str, text: str = EVERYTHING) -> str:
    split = pre_tokenizers.Split(Regex(pattern), "removed", invert=True)
    return "".join(piece for piece, _ in split.pre_tokenize_str(text))


def all_but(opposite: str) -> list[int]:
    return ranges(normalizers.Replace(Regex(f"{opposite}+"), "").normalize_str(EVERYTHING))


def changes(normalizer: normalizers.Normalizer) -> dict[str, str]:
    results = zip(CHARACTERS, map(normalizer.normalize_str, CHARACTERS), strict=True)
    return {before: after for before, after in results if before != after}


def pattern_classes() -> Iterator[Table]:
    """What the regex engine means by each name."""
    categories = dict(entry.split("=") for entry in CATEGORIES.split())
    scripts = {}
    for code, name in sorted(Scripts.NAMES.items(), key=lambda entry: entry[1]):
        try:
            Regex(rf"\p{{{name}}}")
        except Exception:  # The script is newer than the engine, which raises nothing narrower.
            continue
        if name != "Unknown":
            scripts[code] = name
    names = [*categories, *PROPERTIES.split(), *scripts.values()]
    aliases = {long: short for short, long in categories.items()} | scripts
    aliases |= {name: f"posix_{name}" for name in POSIX.split()} | {"punct": "P"}
    yield "scripts", list(scripts.values())
    yield "properties", {name: name for name in names} | aliases
    for name in names:
        yield name, all_but(rf"\P{{{name}}}")
    for name in POSIX.split():
        yield f"posix_{name}", all_but(f"[^[:{name}:]]")
    yield "space", all_but(r"\S")
    yield "word", all_but(r"\W")


def case_folding() -> Iterator[Table]:
    cased = matches(r"[\p{Cased}\p{Changes_When_Casemapped}]+")
    lines = "\n".join(cased)
    groups = {matches(f"(?i:{letter})", lines) for letter in cased}
    yield "case_groups", sorted(group for group in groups if len(group) > 1)
    yield "long_folds", {c: c.casefold() for c in cased if len(c.casefold()) > 1}


def splitter_classes() -> Iterator[Table]:
    def pieces(splitter: pre_tokenizers.PreTokenizer, template: str) -> dict[str, int]:
        return {c: len(splitter.pre_tokenize_str(template.format(c))) for c in CHARACTERS}

    for splitter, names in [
        (pre_tokenizers.Whitespace(), {1: "whitespace_word", 2: "whitespace_space"}),
        (pre_tokenizers.BertPreTokenizer(), {2: "whitespace", 3: "bert_punctuation"}),
        (pre_tokenizers.Digits(), {3: "numeric"}),
    ]:
        counts = pieces(splitter, "a{}a")
        for count, name in names.items():
            yield name, ranges(c for c in CHARACTERS if counts[c] == count)

    split = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    groups: dict[str, list[str]] = {}
    first = ""
    for character in filter(split, CHARACTERS):
        same = (other for other in [first, *groups] if other and len(split(other + character)) == 1)
        first = next(same, character)
        groups.setdefault(first, []).append(character)
    yield "split_scripts", [ranges(group) for group in groups.values()]


def normalizer_tables() -> Iterator[Table]:
    def bert(**only: bool) -> dict[str, str]:
        off = {"clean_text": False, "handle_chinese_chars": False, "lowercase": False}
        return changes(normalizers.BertNormalizer(**off | only))

    for name, changed in [("bert", bert(clean_text=True)), ("nmt", changes(normalizers.Nmt()))]:
        yield f"{name}_dropped", ranges(c for c, after in changed.items() if not after)
        yield f"{name}_replaced", {c: after for c, after in changed.items() if after}
    yield "bert_chinese", ranges(bert(handle_chinese_chars=True))
    yield "bert_accents", ranges(c for c, after in bert(strip_accents=True).items() if not after)
    yield "accents", ranges(changes(normalizers.StripAccents()))
    yield "lower_case", changes(normalizers.Lowercase())


def normal_forms() -> Iterator[Table]:
    """Hangul is left out, being arithmetic. What `unicodedata` adds is fixed once assigned."""
    nfc, nfd = normalizers.NFC().normalize_str, normalizers.NFD().normalize_str
    canonical = {c: d for c, d in changes(normalizers.NFD()).items() if not "가" <= c <= "힣"}
    compatible = {c: d for c, d in changes(normalizers.NFKD()).items() if d != nfd(c)}
    yield "canonical", canonical
    yield "compatible", compatible

    def is_reordered(mark: str) -> bool:
        probe = f"\u0345{mark}\u0334"
        return mark not in canonical and nfd(probe) != probe

    yield "combining", {c: unicodedata.combining(c) for c in filter(is_reordered, CHARACTERS)}
    parts = {c: unicodedata.decomposition(c).split() for c in canonical if nfc(c) == c}
    yield "composed", {"".join(chr(int(part, 16)) for part in parts[c]): c for c in parts}


def grapheme_classes() -> Iterator[Table]:
    """Only `Precompiled` shows the loader's graphemes: it replaces one under six bytes whole.

    So a map from each first byte to X swallows a final accent just when the character before it
    starts a grapheme.
    """
    units = [256 << 10] + [0] * 1023
    for byte in set(range(1, 256)) - {ACUTE.encode()[0]}:
        units[256 ^ byte] = 768 << 10 | 1 << 8 | byte
        units[512 ^ byte] = 1 << 31
    charsmap = struct.pack("<1025I", 4096, *units) + b"X\0"
    replace = normalizers.Precompiled(charsmap).normalize_str

    def joins(template: str, among: Iterable[str] = CHARACTERS) -> list[str]:
        probes = ((c, template.format(c) + ACUTE) for c in among)
        return [c for c, probe in probes if replace(probe).endswith(ACUTE)]

    marks = [c for c in CHARACTERS if replace("a" + c) == "X"]
    prepend = joins("ああ{}あ")
    others = sorted(set(CHARACTERS) - {*marks, *prepend})
    yield "grapheme_mark", ranges(marks)
    yield "grapheme_prepend", ranges(prepend)
    yield "grapheme_control", ranges(c for c in others if replace(c + "\u0483\u0483")[1:] == "X")
    yield "grapheme_extend", ranges(joins("©{}\u200d©", marks))
    yield "grapheme_pictograph", ranges(joins("{}\u200d©", others))
    yield "grapheme_consonant", ranges(joins("{}\u094dक", others))
    yield "grapheme_linker", ranges(joins("क{}क", marks))
    yield "grapheme_in_conjunct", ranges(joins("क\u094d{}क", marks))
    before_vowel, before_tail = joins("{}\u1161", others), joins("{}\u11a8", others)
    hangul = sorted({*before_vowel, *before_tail})
    narrow = [c for c in hangul if c <= "\uffff"]
    for name, jamo in [("lead", "\u1100"), ("vowel", "\u1161"), ("tail", "\u11a8")]:
        # Each Hangul rule joins one set of characters to another.
        yield f"grapheme_before_{name}", ranges(joins("{}" + jamo, hangul))
        yield f"grapheme_after_{name}", ranges(joins(jamo + "{}", narrow))


def main() -> None:
    if not tokenizers.__version__.startswith("0.23."):
        raise SystemExit(f"The tables follow tokenizers 0.23, not {tokenizers.__version__}.")
    lines = [f"format {FORMAT}"]
    for tables in (
        pattern_classes,
        case_folding,
        splitter_classes,
        normalizer_tables,
        normal_forms,
        grapheme_classes,
    ):
        lines += [f"{name} {json.dumps(value, separators=(',', ':'))}" for name, value in tables()]
    TARGET.write_text("\n".join(lines) + "\n", "ascii")


if __name__ == "__main__":
    main()
