"""What 3,000 more tokens save a published tokenizer, in a script that it serves badly.

    python -m benchmarks.extending DATA [t5|bert|xlm-r|mbert|smollm2]...

One page in ten is held out. Tokens are counted by `tokenizers`.
"""

from pathlib import Path

from tokenizers import Tokenizer

import isotok
from benchmarks.arguments import data_and_parts
from benchmarks.corpora import records
from benchmarks.measure import print_table
from benchmarks.methods import HELD_OUT, is_in, tenth

ADD = 3000
CASES = {
    "t5": ("google-t5/t5-small", "ru", {"scripts": "Cyrillic"}),
    "bert": ("google-bert/bert-base-cased", "ru", {"scripts": "Cyrillic"}),
    "xlm-r": ("FacebookAI/xlm-roberta-base", "km", {"scripts": "Khmer"}),
    "mbert": ("google-bert/bert-base-multilingual-cased", "el", {"scripts": "Greek"}),
    "smollm2": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "hi",
        {"scripts": "Devanagari", "split": "marks"},
    ),
}
HEADER = (
    "Base", "Text", "Tokens before", "After", "Ratio", "Ratio in lines of the script",
    "Unknown tokens", "ASCII documents changed",
)  # fmt: skip


def encoded(tokenizer: isotok.Tokenizer, texts: list[str]) -> list[list[int]]:
    loaded = Tokenizer.from_buffer(tokenizer.files["tokenizer.json"])
    return [one.ids for one in loaded.encode_batch_fast(texts, add_special_tokens=False)]


def compare(data: Path, case: str, plain: list[str]) -> tuple[str, ...]:
    name, language, keys = CASES[case]
    rows = list(records(data / f"prose/help-{language}.jsonl"))
    seen = (row["text"] for row in rows if tenth(row) != HELD_OUT)
    held_out = [row["text"] for row in rows if tenth(row) == HELD_OUT]
    old = isotok.Tokenizer.load(name)
    extend = {"base": old, "add": ADD, **keys}
    new = isotok.train(corpus=seen, extend=extend, run={"executor": "local"})

    before, after = ([id for ids in encoded(one, held_out) for id in ids] for one in (old, new))
    lines = [
        line for text in held_out for line in text.splitlines() if is_in(keys["scripts"], line)
    ]
    lines_before, lines_after = (sum(map(len, encoded(one, lines))) for one in (old, new))
    unknown = old.get_id(old.parsed.unknown or "")
    changed = sum(a != b for a, b in zip(encoded(old, plain), encoded(new, plain), strict=True))
    return (
        name,
        language,
        f"{len(before):,}",
        f"{len(after):,}",
        f"{len(after) / len(before):.2f}",
        f"{lines_after / lines_before:.2f}",
        f"{before.count(unknown):,} to {after.count(unknown):,}",
        f"{changed} of {len(plain):,}",
    )


if __name__ == "__main__":
    data, names = data_and_parts(CASES)
    prose = records(*sorted(data.glob("prose/*.jsonl")))
    plain = [row["text"] for row in prose if tenth(row) == HELD_OUT and row["text"].isascii()]
    print_table(HEADER, (compare(data, case, plain) for case in names))
