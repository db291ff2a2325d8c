"""Extension of Unigram and WordPiece against its naive version, and against `tokenizers`."""

import random

import pytest
from tokenizers.models import Unigram, WordPiece

from isotok import models
from isotok.common.word_table import WordTable
from isotok.models.bpe import rules
from isotok.models.options import Extension, Options
from isotok.progress import Progress
from tests.reference.methods import extend_by_cuts

OLD_LETTERS, LETTERS = "abк", "abéкот"


def case(seed):
    dice = random.Random(seed)

    def word(letters, longest):
        return "".join(dice.choices(letters, k=dice.randint(1, longest)))

    pieces = sorted({*OLD_LETTERS, *(word(OLD_LETTERS, 3) for _ in range(8))})
    counts = {word(LETTERS, 7): dice.randint(1, 9) for _ in range(25)}
    scripts = dice.choice([(), ("Cyrillic",)])
    allows = rules.within_scripts(scripts) if scripts else lambda text: True
    return dice, pieces, counts, scripts, allows, dice.choice([1, 4, 30, 300])


def cut_by(model):
    return lambda word: [token.value for token in model.tokenize(word)]


def learn(learner, model, tokens, counts, add, scripts, **keys):
    extension = Extension(model, scripts)
    options = Options(learner, (len(tokens) + add,), tuple(tokens), extension=extension, **keys)
    return models.learn(WordTable.of(counts), options, Progress())[0]


@pytest.mark.parametrize("seed", range(30))
def test_wordpiece(seed):
    _, pieces, counts, scripts, allows, add = case(seed)
    tokens = ["[UNK]", *pieces, *(f"##{piece}" for piece in pieces[::2])]
    spelling = [*tokens, *(p + c for c in LETTERS for p in ("", "##") if allows(c.encode()))]
    cutter = WordPiece({token: id for id, token in enumerate(dict.fromkeys(spelling))})
    model = {"type": "WordPiece", "vocab": {token: id for id, token in enumerate(tokens)}}
    found = learn("wordpiece", model, tokens, counts, add, scripts, prefix="##")
    assert found.tokens == extend_by_cuts(counts, cut_by(cutter), tokens, add, allows, "##")


@pytest.mark.parametrize("seed", range(30))
def test_unigram(seed):
    dice, pieces, counts, scripts, allows, add = case(seed)
    vocab = [("<unk>", 0.0), *((piece, -dice.randint(1, 2**14) / 2**10) for piece in pieces)]
    tokens, lowest = [piece for piece, _ in vocab], min(score for _, score in vocab)
    cutter = Unigram(vocab + [(c, lowest) for c in LETTERS if c not in pieces], 0)
    found = learn("unigram", {"type": "Unigram", "vocab": vocab}, tokens, counts, add, scripts)
    assert found.tokens == extend_by_cuts(counts, cut_by(cutter), tokens, add, allows)
    assert all(lowest <= score < 0 for score in found.scores)
    extended = Unigram(vocab + list(zip(found.tokens, found.scores, strict=True)), 0)
    for id, piece in enumerate(found.tokens, len(vocab)):
        assert [token.id for token in extended.tokenize(piece)] == [id]
