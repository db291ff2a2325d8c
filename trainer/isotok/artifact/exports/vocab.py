"""The plain files of BERT and GPT-2: vocab.txt, or vocab.json with merges.txt."""

import json

from isotok.artifact.exports import checks
from isotok.artifact.exports.design import Design, Refusal
from isotok.artifact.loaded import Loaded

LINES, IDS, MERGES = "vocab.txt", "vocab.json", "merges.txt"


def check(design: Design) -> None:
    if design.model == "unigram":
        raise Refusal("these files have no place for Unigram's scores. Export to sentencepiece.")


def file_names(design: Design) -> tuple[str, ...]:
    return (IDS, MERGES) if design.model == "bpe" else (LINES,)


def render(loaded: Loaded) -> dict[str, bytes]:
    model = loaded.document["model"]
    if model["type"] != "BPE":
        tokens = checks.tokens_in_id_order(loaded)
        for token in tokens:
            if not token or "\n" in token or "\r" in token or token != token.rstrip():
                raise Refusal(f"{token!r} would not be read back from a line of vocab.txt.")
        return {LINES: _lines(tokens)}

    if model.get("ignore_merges"):
        checks.require_reachable(loaded)
    for left, right in model["merges"]:
        if {" ", "\n", "\r"} & set(left + right) or left.startswith("#version"):
            raise Refusal(f"{left!r} + {right!r} would not be read back from a line of merges.txt.")
    ids = {token: id for id, token in sorted(loaded.lexicon.tokens.items())}
    return {
        IDS: json.dumps(ids, ensure_ascii=False, indent=0).encode() + b"\n",
        MERGES: _lines(["#version: 0.2", *map(" ".join, model["merges"])]),
    }


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
