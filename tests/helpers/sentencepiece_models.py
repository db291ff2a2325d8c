"""Small models that SentencePiece itself trains."""

import io
import unicodedata
from functools import cache

import sentencepiece

from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers

MARKED = [
    *(unicodedata.normalize("NFD", text) for text in ("Việt Nam Ấ ᾅ İ ǖ", "한글 값", "がぱ й")),
    "ｶﾞｷﾞ ㅋㅠ ㄱㅏ 가\u11a8 Ａ\u0301 ê\u0301 e\u0302\u0323 ﬁ\u0301 \u00a0\u0301 ²\ufe0f",
    "\u0628\u0651\u064e \u0600\u00a0 น้ำ \u0915\u093c \u0958 a\r\nb A🏻",
    "<sep>a <sep> b<sep><sep>\n<SEP> foo\tbar 12 <0x41>",
]
TEXTS = [t for t in (*MARKED, *peers.texts()) if not any(s in t for s in peers.SPECIAL)]
LLAMA = {
    "model_type": "bpe",
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "byte_fallback": True,
    "split_digits": True,
    "allow_whitespace_only_pieces": True,
}


@cache
def model_bytes(**options):
    """A list of symbols is given as one text, with commas."""
    written = io.BytesIO()
    lines = "\n".join([*corpora.documents(40), *MARKED[:5]]).split("\n")
    options = {"vocab_size": 900, "hard_vocab_limit": False, "character_coverage": 1.0} | options
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=written, minloglevel=2, num_threads=1, **options
    )
    return written.getvalue()


def write_model(path, **options):
    """Returns SentencePiece's own encoder for the file."""
    path.write_bytes(model_bytes(**options))
    return sentencepiece.SentencePieceProcessor(model_file=str(path))
