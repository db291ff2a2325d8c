"""Small tokenizers trained by `tokenizers`, with what ours never write: the encoder's oracles."""

import json
import random
from functools import cache

from tokenizers import AddedToken, Regex, Tokenizer, trainers
from tokenizers import decoders as de
from tokenizers import models as mo
from tokenizers import normalizers as no
from tokenizers import pre_tokenizers as pre
from tokenizers import processors as post

import isotok
from tests.helpers import corpora

SPECIAL = ["<unk>", "<s>", "</s>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

AWKWARD = [
    "",
    " ",
    "  two  spaces  ",
    "\n\n\r\n\t x\r",
    "a\x00b\x1c\x7f\x85",
    "\ufeff# a\u0300 \u00e0 e\u0323\u0301",
    "ΟΔΟΣ İstanbul ǅ ß ﬁn ½ ㍿ ｶﾞ",
    "I'LL don't 'ſ 1234567 3.14",
    "👩\u200d💻🏳️\u200d🌈 \U0010ffff \ue000",
    "किताब 漢字かなカナ한글 ภาษาไทย",
    "▁ ▁▁a a▁b Ġ ## ##a </w>",
    "<s>a</s> <s> b <unk><unk> [CLS] [cls] [MASK] <mask> x <mask>y",
    "hi<|endoftext|>yo <|endoftext|> <extra_id_0><extra_id_10>",
    "<0x41> <0xC3>",
    "." * 33 + " " * 70 + "0" * 41 + " " + "a" * 101,
]


def random_texts(count, seed=0):
    dice = random.Random(seed)
    parts = [word for text in AWKWARD[:-1] for word in text.split(" ")] + list("".join(AWKWARD))
    parts += " ".join(corpora.documents(20)).split()[:200] + [" "] * 150
    return ["".join(dice.choices(parts, k=dice.randrange(12))) for _ in range(count)]


def texts():
    return AWKWARD + corpora.documents(24, seed=9) + random_texts(100)


def assert_same_ids(ours, theirs, texts):
    expected = [tuple(encoding.ids) for encoding in theirs.encode_batch(texts)]
    for text, result, ids in zip(texts, ours.encode_batch(texts), expected, strict=True):
        assert result.ids == ids, text


def assert_same_offsets(ours, theirs, texts):
    for text in texts:
        expected = theirs.encode(text)
        found = [(t.id, (t.offset, t.offset + t.length)) for t in ours.encode(text).tokens]
        assert found == list(zip(expected.ids, expected.offsets, strict=True)), text


def assert_same_text(ours, theirs, texts):
    for encoding in theirs.encode_batch(texts):
        expected = theirs.decode(encoding.ids, skip_special_tokens=False)
        assert ours.decode(encoding.ids, keep_special_tokens=True) == expected


def theirs_of(ours):
    return Tokenizer.from_buffer(ours.files["tokenizer.json"])


def ours_of(document):
    text = document.to_str() if isinstance(document, Tokenizer) else json.dumps(document)
    return isotok.Tokenizer.from_files({"tokenizer.json": text.encode()})


def _trained(model, trainer, pre_tokenizer, decoder=None, normalizer=None, processor=None, **keys):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    tokenizer.decoder, tokenizer.post_processor = decoder, processor
    keys = {"vocab_size": 900, "special_tokens": SPECIAL, "show_progress": False} | keys
    tokenizer.train_from_iterator([*corpora.documents(60), "0000 .... " * 30], trainer(**keys))
    return tokenizer


def _byte_level(split=None, processor=None, **model):
    split, alphabet = split or pre.ByteLevel(False), pre.ByteLevel.alphabet()
    bpe = mo.BPE(**model), trainers.BpeTrainer
    return _trained(*bpe, split, de.ByteLevel(), None, processor, initial_alphabet=alphabet)


def _characters(split, decoder=None, fuse_unk=False, **affixes):
    model = mo.BPE(unk_token="<unk>", fuse_unk=fuse_unk, **affixes)
    return _trained(model, trainers.BpeTrainer, split, decoder, **affixes)


def _unigram(split, decoder, normalizer=None, processor=None):
    parts = mo.Unigram(), trainers.UnigramTrainer, split, decoder, normalizer, processor
    return _trained(*parts, unk_token="<unk>")


def _word_piece(split, normalizer=None):
    model = mo.WordPiece(unk_token="<unk>", max_input_chars_per_word=20)
    processor = post.BertProcessing(("</s>", 2), ("<s>", 1))
    return _trained(model, trainers.WordPieceTrainer, split, de.WordPiece(), normalizer, processor)


def _with_fallback(tokenizer, byte_tokens):
    """With no split, as Llama 2 has it."""
    document = json.loads(tokenizer.to_str())
    vocab = document["model"]["vocab"]
    if isinstance(vocab, list):
        vocab += [[token, 0.0] for token in byte_tokens]
    else:
        vocab |= {token: id for id, token in enumerate(byte_tokens, len(vocab))}
    document["model"]["byte_fallback"] = True
    tokenizer = Tokenizer.from_str(json.dumps(document | {"pre_tokenizer": None}))
    tokenizer.normalizer = no.Sequence([no.Prepend("▁"), no.Replace(" ", "▁")])
    chain = [de.Replace("▁", " "), de.ByteFallback(), de.Fuse(), de.Strip(" ", 1, 0)]
    tokenizer.decoder = de.Sequence(chain)
    return tokenizer


def _with_added(tokenizer):
    tokenizer.add_tokens([AddedToken("Don'T"), AddedToken("1234", single_word=True)])
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, rstrip=True), "<s>a"])
    return tokenizer


def _template(single):
    return post.TemplateProcessing(single, special_tokens=[("<s>", 1), ("</s>", 2)])


_MAKERS = {
    "byte-level": _byte_level,
    "roberta": lambda: _with_added(
        _byte_level(pre.ByteLevel(True), post.RobertaProcessing(("</s>", 2), ("<s>", 1)))
    ),
    "whole words": lambda: _byte_level(
        pre.Sequence(
            [pre.Split(Regex(r" ?\p{L}+|\d{1,2}"), "isolated"), pre.ByteLevel(False, True, False)]
        ),
        post.Sequence([post.ByteLevel(add_prefix_space=False), _template("<s> <s> $A </s>")]),
        ignore_merges=True,
    ),
    "characters": lambda: _characters(pre.Whitespace()),
    "prefix": lambda: _characters(
        pre.WhitespaceSplit(), de.WordPiece(cleanup=False), True, continuing_subword_prefix="##"
    ),
    "suffix": lambda: _characters(pre.Whitespace(), de.BPEDecoder(), end_of_word_suffix="</w>"),
    "fallback": lambda: _with_fallback(_characters(pre.Metaspace(), fuse_unk=True), BYTES),
    "wordpiece": lambda: _with_added(_word_piece(pre.BertPreTokenizer(), no.BertNormalizer())),
    "byte-level wordpiece": lambda: _word_piece(pre.ByteLevel(False)),
    "unigram": lambda: _unigram(pre.Metaspace(), de.Metaspace(), no.NFKC(), _template("$A </s>")),
    "unigram fallback": lambda: _with_fallback(_unigram(pre.Metaspace(), None), BYTES[:0xF0]),
    "byte-level unigram": lambda: _unigram(pre.ByteLevel(False), de.ByteLevel()),
    "wordlevel": lambda: _trained(
        mo.WordLevel(unk_token="<unk>"), trainers.WordLevelTrainer, pre.Whitespace()
    ),
}
NAMES = list(_MAKERS)


@cache
def pair(name):
    """Ours and theirs, from one file."""
    written = _MAKERS[name]().to_str()
    ours = isotok.Tokenizer.from_files({"tokenizer.json": written.encode()})
    return ours, Tokenizer.from_str(written)
