"""Unigram's compression of held-out text, beside that of SentencePiece and `tokenizers`.

    python -m benchmarks.unigram_quality DATA

All three get the same words, keep every character, and have the same limit on a piece's length.
Each encodes with its own encoder.
"""

import io
import os
import unicodedata
import zlib
from pathlib import Path

import sentencepiece
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import isotok
from benchmarks.arguments import data_and_parts
from benchmarks.corpora import records
from benchmarks.measure import print_table

SIZE = 16384
ONE_IN = 50
MAX_LENGTH = 16


def samples(data: Path) -> tuple[list[str], list[str]]:
    """Lines to train on and lines to judge by, from different documents, normalized already."""
    parts: tuple[list[str], list[str]] = ([], [])
    for row in records(*sorted(data.glob("prose/*.jsonl"))):
        if (part := zlib.crc32(row["text"].encode()) % ONE_IN) < len(parts):
            text = unicodedata.normalize("NFKC", row["text"]).replace("▁", " ")
            parts[part].extend(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    return parts


def with_isotok(lines: list[str], held_out: list[str]) -> int:
    tokenizer = isotok.train(
        corpus=iter(lines),
        vocab_size=SIZE,
        model="unigram",
        pre_tokenizer={"type": "Metaspace", "replacement": "▁"},
        max_token_length=MAX_LENGTH,
        run={"executor": "local"},
    )
    assert len(tokenizer) == SIZE
    return sum(len(result.ids) for result in tokenizer.encode_batch(held_out))


def with_sentencepiece(lines: list[str], held_out: list[str]) -> int:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=SIZE,
        character_coverage=1.0,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentence_length=1 << 20,
        max_sentencepiece_length=MAX_LENGTH,
        bos_id=-1,
        eos_id=-1,
        num_threads=os.cpu_count(),
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return sum(map(len, processor.encode(held_out)))


def with_tokenizers(lines: list[str], held_out: list[str]) -> int:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.UnigramTrainer(
        vocab_size=SIZE,
        special_tokens=["<unk>"],
        unk_token="<unk>",
        max_piece_length=MAX_LENGTH,
        show_progress=False,
    )
    tokenizer.train_from_iterator(lines, trainer)
    return sum(map(len, tokenizer.encode_batch_fast(held_out)))


TRAINERS = {
    "isotok": with_isotok,
    "SentencePiece": with_sentencepiece,
    "tokenizers": with_tokenizers,
}

if __name__ == "__main__":
    data, _ = data_and_parts()
    parts = samples(data)
    learned, judged = (sum(len(line.encode()) for line in lines) for lines in parts)
    print(f"{SIZE:,} tokens from {learned / 1e6:.1f} MB, judged on {judged / 1e6:.1f} MB\n")
    rows = ((name, f"{judged / count(*parts):.3f}") for name, count in TRAINERS.items())
    print_table(("Trainer", "Held-out bytes per token"), rows)
