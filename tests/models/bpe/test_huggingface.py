"""`compat: huggingface` against the trainers of `tokenizers` 0.23."""

import json
import random
from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import isotok.models
from isotok.common.word_table import WordTable
from isotok.models import Options
from isotok.progress import Progress

BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)


def random_words(dice):
    letters = dice.choice(["ab", "abc", "a#", "##ab", "aé語", "abcdefgh"])
    words = ["".join(dice.choices(letters, k=dice.randint(1, 9))) for _ in range(40)]
    return dice.choices(words, k=150)


def theirs(model, trainer, words, byte_level=False):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = BYTES if byte_level else pre_tokenizers.WhitespaceSplit()
    tokenizer.train_from_iterator(words, trainer)
    learned = json.loads(tokenizer.to_str())["model"]
    merges = [tuple(pair) for pair in learned["merges"]] if "merges" in learned else None
    return sorted(learned["vocab"], key=learned["vocab"].get), merges


def ours(model, size, words, **settings):
    options = Options(model, (size,), huggingface=True, **settings)
    (found,) = isotok.models.learn(WordTable.of(Counter(words)), options, Progress())
    return [*options.given_tokens, *found.tokens], found.merges


@pytest.mark.parametrize("seed", range(120))
def test_bpe(seed):
    dice = random.Random(seed)
    words, byte_level = random_words(dice), dice.random() < 0.5
    block = dice.choice([(), ("<s>",), ("ab", "<s>", "a")])
    size = 256 * byte_level + dice.choice([15, 40, 400])
    shared = {
        "min_frequency": dice.choice([0, 0, 3]),
        "max_token_length": dice.choice([None, None, 2, 3, 5]),
    }
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(block),
        initial_alphabet=BYTES.alphabet() if byte_level else [],
        show_progress=False,
        **{key: value for key, value in shared.items() if value is not None},
    )
    expected = theirs(models.BPE(), trainer, words, byte_level)
    assert ours("bpe", size, words, given_tokens=block, byte_level=byte_level, **shared) == expected


def test_characters_cut_from_the_alphabet_vanish():
    words = ["axb"] * 3 + ["a"] * 5 + ["b"] * 3
    trainer = trainers.BpeTrainer(vocab_size=9, limit_alphabet=2, show_progress=False)
    assert ours("bpe", 9, words, limit_alphabet=2) == theirs(models.BPE(), trainer, words)


@pytest.mark.parametrize("seed", range(80))
def test_wordpiece(seed):
    dice = random.Random(seed)
    words, size = random_words(dice), dice.choice([25, 60, 400])
    tokens, _ = ours("wordpiece", size, words, prefix="##")
    # Their first ids follow hash order, unless those tokens are given as special ones.
    first = len({*"".join(words)}) + len({c for word in words for c in word[1:]})
    trainer = trainers.WordPieceTrainer(
        vocab_size=size, special_tokens=tokens[:first], show_progress=False
    )
    assert tokens == theirs(models.WordPiece(), trainer, words)[0]


@pytest.mark.parametrize("byte_level", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_wordlevel(seed, byte_level):
    words = [word.replace("c", "\x01") for word in random_words(random.Random(seed))]
    trainer = trainers.WordLevelTrainer(
        vocab_size=25, special_tokens=["[UNK]"], min_frequency=seed % 5, show_progress=False
    )
    settings = {"given_tokens": ("[UNK]",), "min_frequency": seed % 5, "byte_level": byte_level}
    expected = theirs(models.WordLevel(), trainer, words, byte_level)
    assert ours("wordlevel", 25, words, **settings) == expected
