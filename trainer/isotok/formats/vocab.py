"""The plain files of BERT and GPT-2: vocab.txt, or vocab.json with merges.txt."""

import json

from isotok.formats import requirements
from isotok.formats.requirements import Refusal, Rendered
from isotok.tokenizer_file import TokenizerFile

FILES = LINES, IDS, MERGES = "vocab.txt", "vocab.json", "merges.txt"

_NOTE = (
    "Vocabulary files hold only the model's tokens. Whatever reads them must be given the "
    "normalizer, split, special tokens and model options of tokenizer.json."
)


def render(tokenizer: TokenizerFile) -> Rendered:
    model = tokenizer.model
    if tokenizer.format == "Unigram":
        raise Refusal("these files have no place for Unigram's scores. Export to sentencepiece.")
    if tokenizer.format != "BPE":
        tokens = requirements.tokens_in_id_order(tokenizer)
        for token in tokens:
            if not token or "\n" in token or "\r" in token or token != token.rstrip():
                raise Refusal(f"{token!r} would not be read back from a line of vocab.txt.")
        return Rendered({LINES: _lines(tokens)}, _NOTE)

    if model.get("ignore_merges"):
        requirements.require_reachable(tokenizer)
    for left, right in model["merges"]:
        if {" ", "\n", "\r"} & set(left + right) or left.startswith("#version"):
            raise Refusal(f"{left!r} + {right!r} would not be read back from a line of merges.txt.")
    ids = {token: id for id, token in tokenizer.tokens.items()}
    files = {
        IDS: json.dumps(ids, ensure_ascii=False, indent=0).encode() + b"\n",
        MERGES: _lines(["#version: 0.2", *map(" ".join, model["merges"])]),
    }
    return Rendered(files, _NOTE)


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
