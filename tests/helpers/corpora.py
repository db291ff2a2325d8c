"""Seeded text in many scripts, the same on every machine and Python version.

Golden hashes depend on it: a change here means `make golden`.
`python -m tests.helpers.corpora FOLDER` writes the sample that the manual's examples read.
"""

import json
import random
import sys
from functools import cache
from pathlib import Path

# Per language: what a syllable starts with, what it ends with, and what stands between words.
_SCRIPTS = {
    "en": ("b c d f g h l m n p r s t w th st ch", "a e i o u ea ou er in on", " "),
    "de": ("b d f g h k l m n r s t w z sch ß", "a e i o u ä ö ü ei en", " "),
    "vi": ("b c đ h l m n t v ng nh", "a à ế ệ ơ ư ô a\u0300 e\u0302\u0301", " "),
    "ru": ("б в г д к л м н п р с т ч ш", "а е и о у ы я ов", " "),
    "el": ("β γ δ κ λ μ ν π ρ σ τ", "α ε η ι ο ά ος", " "),
    "ar": ("ب ت ج د ر س ع ف ق ك ل م ن", "ا و ي \u064e \u0650 ة", " "),
    "hi": ("क ग ज त द न प ब म र ल स ह क्ष", "ा ि ी ु े ो ं ्", " "),
    "th": ("ก ข ค ง จ ด ต น บ ม ร ล ส", "า ิ ี ุ ่า ้อ ะ", ""),
    "zh": ("的 一 是 不 了 人 我 在 有 他 这 中 大 来 𠮷", "国 个 到 说 们 为 子 和 你 地", ""),
    "ja": ("あ か さ た な は ま ら カ タ ラ ｶ 日 本 語", "い う ん の る す ー ン", ""),
    "ko": ("가 나 다 라 마 바 사 한 국 어", "은 는 이 를 에 다", " "),
    "code": ("get set is to on as by Get Max HTTP _", "Id _x Name val _len er 2 Map", " "),
}
LANGUAGES = tuple(_SCRIPTS)
_ODDITIES = (
    "'s",
    "'LL",
    "n't",
    "…",
    " 😀",
    " 👩\u200d💻",
    "\u00a0",
    "  ",
    "\t",
    " ½",
    " ﬁ",
    "\r\n",
)
_OPERATORS = (" = ", "(", ")", ".", ", ", ":\n    ", ";\n\t", " == ", "[0]", "\n\n", " // ", "{}")


class _Dice:
    """Draws from `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed):
        self.fraction = random.Random(seed).random

    def below(self, limit):
        return int(self.fraction() * limit)

    def pick(self, items):
        return items[self.below(len(items))]

    def pick_skewed(self, items):
        fraction = self.fraction()
        return items[int(fraction * fraction * fraction * len(items))]


@cache
def _lexicon(language):
    dice = _Dice(LANGUAGES.index(language))
    starts, ends = (part.split() for part in _SCRIPTS[language][:2])
    return [
        "".join(dice.pick(starts) + dice.pick(ends) for _ in range(1 + dice.below(2 + rank // 150)))
        for rank in range(600)
    ]


def _sentence(dice, language):
    words = [dice.pick_skewed(_lexicon(language)) for _ in range(3 + dice.below(10))]
    if language == "code":
        return "".join(word + dice.pick(_OPERATORS) for word in words)
    if dice.below(4) == 0:
        words[dice.below(len(words))] = str(dice.below(10 ** (1 + dice.below(6))))
    if dice.below(3) == 0:
        words[dice.below(len(words))] += dice.pick(_ODDITIES)
    gap = _SCRIPTS[language][2]
    text = gap.join(words)
    end = dice.pick((". ", ". ", ", ", "? ", "!\n", ".\n\n") if gap else ("。", "、", " ", "。\n"))
    return text[0].upper() + text[1:] + end


def records(count=200, seed=0, languages=LANGUAGES):
    """Dictionaries with `text` (about 400 bytes) and `lang`; earlier languages are commoner."""
    dice = _Dice(seed)
    made = []
    for _ in range(count):
        language = languages[int(dice.fraction() * dice.fraction() * len(languages))]
        if len(made) < len(languages):
            language = languages[len(made)]
        text = "".join(_sentence(dice, language) for _ in range(1 + dice.below(9)))
        made.append({"text": text, "lang": language})
    return made


def documents(count=200, seed=0, languages=LANGUAGES):
    """The texts of `records`."""
    return [record["text"] for record in records(count, seed, languages)]


def write_jsonl(path, rows):
    """Write records, or strings as records with a `text` field."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = ({"text": row} if isinstance(row, str) else row for row in rows)
    path.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    return path


def write_sample_data(folder):
    """The `data/` folder that the recipes and the examples in the docs read."""
    folder = Path(folder)
    write_jsonl(folder / "docs.jsonl", records(400, seed=1))
    write_jsonl(folder / "parallel.jsonl", records(len(LANGUAGES), seed=4))
    (folder / "a.txt").write_bytes("\n".join(documents(200, seed=2)).encode())
    (folder / "b.txt").write_bytes("\n".join(documents(200, seed=3)).encode())
    return folder


if __name__ == "__main__":
    write_sample_data(*sys.argv[1:])
