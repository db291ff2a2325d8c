"""Train with one peer, which imports nothing but itself.

python -m benchmarks.peers PEER CORPUS SIZE OUTPUT_FILE
"""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def with_gigabpe(corpus: str, size: int, output: str) -> None:
    import gigabpe

    gigabpe.train_tokenizer([corpus], size, output, pretokenizer="bytelevel")


def with_gigatoken(corpus: str, size: int, output: str) -> None:
    import gigatoken

    gigatoken.train_bpe(corpus, size, [])


def with_rustbpe(corpus: str, size: int, output: str) -> None:
    import rustbpe

    def blocks() -> Iterator[str]:
        with open(corpus, encoding="utf-8", newline="") as file:
            while lines := file.readlines(1 << 14):
                yield "".join(lines)

    rustbpe.Tokenizer().train_from_iterator(blocks(), size, pattern=_GPT2)


def with_tokenizers(model: str, corpus: str, size: int, output: str) -> None:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(getattr(models, model)())
    settings = {"vocab_size": size, "show_progress": False}
    if model == "BPE":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, **settings)
    elif model == "WordPiece":
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(**settings)
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        trainer = trainers.WordLevelTrainer(**settings)
    tokenizer.train([corpus], trainer)
    tokenizer.save(output)


def with_sentencepiece(model: str, corpus: str, size: int, output: str) -> None:
    import sentencepiece

    like_llama2 = {
        "byte_fallback": True,
        "split_digits": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
        "allow_whitespace_only_pieces": True,
    }
    sentencepiece.SentencePieceTrainer.train(
        input=corpus,
        model_prefix=output,
        model_type=model,
        vocab_size=size,
        num_threads=os.cpu_count(),
        minloglevel=2,
        **(like_llama2 if model == "bpe" else {}),
    )


def with_sparse_pruning(corpus: str, size: int, output: str) -> None:
    """`make benchmark-training` builds spm_train, since the Python package refuses this flag."""
    flags = [f"--input={corpus}", f"--model_prefix={output}", f"--vocab_size={size}"]
    flags += [f"--num_threads={os.cpu_count()}", "--use_sparse_pruning=true"]
    os.execvp("spm_train", ["spm_train", *flags])


PEERS: dict[str, Callable[[str, int, str], None]] = {
    "gigabpe": with_gigabpe,
    "gigatoken": with_gigatoken,
    "rustbpe": with_rustbpe,
    "tokenizers": partial(with_tokenizers, "BPE"),
    "tokenizers WordPiece": partial(with_tokenizers, "WordPiece"),
    "tokenizers WordLevel": partial(with_tokenizers, "WordLevel"),
    "SentencePiece BPE": partial(with_sentencepiece, "bpe"),
    "SentencePiece Unigram": partial(with_sentencepiece, "unigram"),
    "SentencePiece Unigram, sparse pruning": with_sparse_pruning,
}

if __name__ == "__main__":
    PEERS[sys.argv[1]](sys.argv[2], int(sys.argv[3]), sys.argv[4])
