"""docs/architecture.md says that each addition takes one new file and one line. Try all four."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import isotok
from isotok import _core

FORMAT = """
from isotok.corpus.batches import Batch
from isotok.common.strings import Strings

def read(reader):
    with reader.opened.binary() as stream:
        yield Batch(Strings.of(stream.read().split(b"|")))
"""
NORMALIZER = """
from isotok.text.normalizers.characters import CharacterMap

def build(mask: str = "0"):
    return [CharacterMap(dict.fromkeys("123456789", mask))]
"""
EXPORT = """
from isotok.formats.requirements import Rendered

FILES = ("tokens.txt",)

def render(tokenizer):
    return Rendered({FILES[0]: " ".join(tokenizer.ids).encode()})
"""
LEARNER = """
from isotok.models.options import Vocabulary

def learn(table, options, progress, groups):
    longest = sorted((word.decode() for word in table.words), key=len, reverse=True)
    return [Vocabulary(longest[: size - len(options.given_tokens)]) for size in options.sizes]

def memory_needed(options, words, word_bytes):
    return word_bytes
"""
# The new file and its text; then the file with the table, where the table opens, and the new entry.
ADDITIONS = [
    ("corpus/formats/bars.py", FORMAT, "config/corpus_formats.py", "FORMATS = {",
     '"bars": CorpusFormat("bars", (".bars",)),'),
    ("text/normalizers/digits.py", NORMALIZER, "text/normalizers/__init__.py", "BUILDERS = {",
     '"MaskDigits": "digits:build",'),
    ("formats/listing.py", EXPORT, "formats/exports.py", "EXPORTS = {", '"listing": "listing",'),
    ("models/longest.py", LEARNER, "models/learners.py", "LEARNERS = {",
     '"longest": Learner("longest", "WordLevel", ()),'),
]  # fmt: skip
PROGRAM = """
import json, isotok
from isotok.text import Pipeline

trained = isotok.train(
    corpus="text.bars", model="longest", special_tokens=["[UNK]"], vocab_size=3, export="listing"
)
masked = Pipeline({"type": "MaskDigits", "mask": "#"}, None).normalize("in 1985")
print(json.dumps([trained.files["tokens.txt"].decode(), masked]))
"""


def test_one_file_and_one_line_each(tmp_path):
    package = shutil.copytree(Path(isotok.__file__).parent, tmp_path / "isotok")
    shutil.copy(_core.__file__, package)
    for name, source, table, opening, entry in ADDITIONS:
        (package / name).write_text(source)
        before, after = (package / table).read_text().split(opening)
        (package / table).write_text(before + opening + entry + after)
    (tmp_path / "text.bars").write_text("a a a|three|seventeen")

    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == ["[UNK] seventeen three", "in ####"]


def test_the_small_run_of_the_architecture_page():
    trained = isotok.train(corpus=iter(["low low lower"]), preset="gpt2", vocab_size=260)
    assert trained.document["model"]["merges"] == [["l", "o"], ["lo", "w"], ["Ġ", "low"]]
