"""Gives a library a tokenizer that isotok refuses to export, in each way that might work.

Each function yields one function for each way, which encodes a text or raises.
"""

import json
import subprocess
from functools import partial
from itertools import product

import gguf
import sentencepiece
import tiktoken
from sentencepiece import sentencepiece_model_pb2

from isotok.common.byte_level import FALLBACK_TOKENS, unspell
from isotok.text.splits import PATTERNS

LLAMA_SPLITS = [
    "gpt-2", "llama-bpe", "qwen2", "qwen35", "deepseek-v3", "seed-coder", "exaone-moe", "gpt-4o",
    "tekken", "tiny_aya", "superbpe", "afmoe", "kimi-k2",
]  # fmt: skip


def in_tiktoken(parsed, folder):
    added = {token.content for token in parsed.added}
    raw = unspell if parsed.pipeline.byte_level else lambda token: token.replace("▁", " ").encode()
    ranks = {raw(token): id for token, id in parsed.ids.items() if token not in added}
    own = [step["pattern"]["Regex"] for step in parsed.pre_tokenizers if step["type"] == "Split"]

    def encode(pattern, text):
        encoding = tiktoken.Encoding("x", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
        return encoding.encode(text)

    for pattern in ["|".join(own)] if own else [PATTERNS["gpt2"], r"[\s\S]+"]:
        yield partial(encode, pattern)


def in_sentencepiece(parsed, folder):
    def encode(adds_space, text):
        model = sentencepiece_model_pb2.ModelProto()
        model.trainer_spec.model_type = 1 if parsed.format == "Unigram" else 2
        model.trainer_spec.byte_fallback = parsed.byte_fallback
        model.normalizer_spec.add_dummy_prefix = adds_space
        model.normalizer_spec.remove_extra_whitespaces = False
        for token, score, kind in _pieces(parsed):
            model.pieces.add(piece=token, score=score, type=kind)
        return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString()).encode(
            text
        )

    for adds_space in (False, True):
        yield partial(encode, adds_space)


def in_llama_cpp(parsed, folder):
    def encode(model, split, text):
        writer = gguf.GGUFWriter(folder / "forced.gguf", "llama")
        tokens, scores, kinds = map(list, zip(*_pieces(parsed), strict=True))
        if model == "bert":  # As llama.cpp's converter respells them.
            tokens = [t[2:] if t[:2] == "##" else t if t[0] == "[" else f"▁{t}" for t in tokens]
        writer.add_tokenizer_model(model)
        writer.add_tokenizer_pre(split)
        writer.add_token_list(tokens)
        writer.add_token_scores(scores)
        writer.add_token_types(kinds)
        writer.add_add_space_prefix(False)
        if parsed.unknown:
            writer.add_unk_token_id(parsed.ids[parsed.unknown])
        if model == "gpt2":
            writer.add_token_merges([" ".join(merge) for merge in parsed.model["merges"]])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        return llama_tokenize(folder / "forced.gguf", text)

    if parsed.format == "BPE" and parsed.pipeline.byte_level:
        ways = product(["gpt2"], LLAMA_SPLITS)
    else:
        ways = [({"BPE": "llama", "Unigram": "t5"}.get(parsed.format, "bert"), "default")]
    for way in ways:
        yield partial(encode, *way)


def llama_tokenize(path, text):
    command = ["llama-tokenize", "-m", path, "--stdin", "--ids", "--no-escape", "--no-bos"]
    ran = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return json.loads(ran.stdout)


def _pieces(parsed):
    """Each token with its score and SentencePiece's type. Some token must be the unknown one."""
    unknown = parsed.unknown or parsed.tokens[min(parsed.special_ids)]
    for id, token in sorted(parsed.tokens.items()):
        score = parsed.model["vocab"][id][1] if parsed.format == "Unigram" else -id
        kind = 2 if token == unknown else 3 if id in parsed.special_ids else 1
        yield token, float(score), 6 if token in FALLBACK_TOKENS else kind
