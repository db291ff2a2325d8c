"""The vocabulary files of BERT and GPT-2: vocab.txt, or vocab.json with merges.txt."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from isotok.common.byte_level import FALLBACK_TOKENS, spell, unspell
from isotok.errors import InputError
from isotok.formats import reachability, requirements
from isotok.formats.loading import from_vocabulary
from isotok.formats.requirements import Refusal, Rendered
from isotok.formats.text_files import File, add_once, line_error, name_of, read_lines, read_text
from isotok.text import Pipeline
from isotok.text.decoders.default import matching_decoder
from isotok.text.model_formats import merged
from isotok.text.splits import PATTERNS, byte_level_split
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.parsing import parse_json
from isotok.tokenizer_file.token_graph import TokenGraph

FILES = LINES, IDS, MERGES = "vocab.txt", "vocab.json", "merges.txt"

_NOTE = (
    "Vocabulary files hold only the model's tokens. Whatever reads them must be given the "
    "normalizer, split, special tokens and model options of tokenizer.json."
)
_BERT_ROLES = {"pad": "[PAD]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
_BRACKETED = re.compile(r"<[^<>]+>|\[\w+\]")
_SPACE_MARKS = ("▁", spell(b" "))


def read_wordpiece(
    file: File, lowercase: bool, special_tokens: Iterable[str] | None, unknown: str, prefix: str
) -> TokenizerFile:
    """A vocab.txt with BERT's pipeline. See `Tokenizer.from_wordpiece`."""
    ids = _read_lines_as_ids(file)
    _require_unknown(unknown, ids, file)
    roles = {"unk": unknown} | {role: token for role, token in _BERT_ROLES.items() if token in ids}
    specs: dict[str, Any] = {
        "normalizer": {"type": "BertNormalizer", "lowercase": lowercase},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": prefix},
    }
    if "cls" in roles and "sep" in roles:
        frame = {role: [roles[role], ids[roles[role]]] for role in ("sep", "cls")}
        specs["post_processor"] = {"type": "BertProcessing", **frame}
    model = {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": 100,
        "vocab": ids,
    }
    return from_vocabulary(
        model, specs, roles.values() if special_tokens is None else special_tokens, roles
    )


def read_bpe(
    file: File,
    merges: File,
    pattern: str | None,
    special_tokens: Iterable[str] | None,
    unknown: str | None,
    prefix: str,
    suffix: str,
) -> TokenizerFile:
    """A vocab.json and its merges.txt. See `Tokenizer.from_bpe`."""
    ids = _read_json_ids(file)
    model = {
        "type": "BPE",
        "unk_token": unknown,
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "byte_fallback": all(token in ids for token in FALLBACK_TOKENS),
        "vocab": ids,
        "merges": _read_merges(merges),
    }
    if unknown is not None:
        _require_unknown(unknown, ids, file)
    made = set(merged(model))
    specs: dict[str, Any]
    if pattern is None:
        split = {"type": "WhitespaceSplit"}
        decoder = matching_decoder(None, split, prefix, suffix, bool(model["byte_fallback"]))
        specs = {"pre_tokenizer": split, "decoder": decoder}
    elif spell(b" ") not in ids or any(unspell(token) is None for token in made):
        raise InputError(f"{name_of(file)} is not a byte-level vocabulary. Pass pattern=None.")
    else:
        specs = {"pre_tokenizer": byte_level_split(pattern), "decoder": {"type": "ByteLevel"}}
    if special_tokens is None:
        bracketed = (t for t in ids if t not in made and _BRACKETED.fullmatch(t))
        special_tokens = [token for token in bracketed if token not in FALLBACK_TOKENS]
    return from_vocabulary(model, specs, special_tokens, {"unk": unknown} if unknown else {})


def check_wordpiece(tokenizer: TokenizerFile, file: File) -> None:
    """Refuse a vocab.txt that was not made with the pipeline that it was given."""
    graph = TokenGraph.of(tokenizer)
    normalizer, split = tokenizer.document["normalizer"], tokenizer.document["pre_tokenizer"]
    cased = {"lowercase=False": Pipeline(normalizer | {"lowercase": False}, split)}
    reachability.require_fitting(graph, _learned(graph), name_of(file), cased)


def check_bpe(tokenizer: TokenizerFile, file: File, merges: File) -> None:
    """Refuse a vocab.json that was not made with these merges, or with the pipeline given."""
    graph = TokenGraph.of(tokenizer)
    learned = _learned(graph)
    reachability.require_few(
        graph,
        set(graph.unreachable()).intersection(learned),
        f"The merges in {name_of(merges)} never make",
        "Check that the file is whole, and pass the vocabulary's prefix or suffix if it has one.",
    )
    if tokenizer.pipeline.byte_level:
        splits = {f"pattern={name!r}": Pipeline(None, byte_level_split(name)) for name in PATTERNS}
        reachability.require_fitting(graph, learned, name_of(file), splits)
    else:
        reachability.require_few(
            graph,
            (id for id in learned if graph.tokens[id].startswith(_SPACE_MARKS)),
            f"{name_of(file)} marks spaces, which pattern=None drops. So text never gives",
            "Pass its pattern if it is byte-level, or else load its tokenizer.json or .model file.",
        )


def _learned(graph: TokenGraph) -> list[int]:
    """The ids of the learned tokens, without placeholders such as `[unused0]`."""
    return [id for id in graph.learned if not _BRACKETED.fullmatch(graph.tokens[id])]


def _read_lines_as_ids(file: File) -> dict[str, int]:
    """vocab.txt: a token's id is its line's number, from 0.

    As in `tokenizers`, a blank line is the empty token, and the last blank line gives its id.
    """
    ids: dict[str, int] = {}
    for number, line in enumerate(read_lines(file), 1):
        if not line:
            ids.pop(line, None)
        add_once(ids, line, number - 1, file, number)
    return ids


def _read_json_ids(file: File) -> dict[str, int]:
    """vocab.json: an object from tokens to ids."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        ids: dict[str, Any] = {}
        for token, id in pairs:
            if token in ids and ids[token] != id:
                raise InputError(f"{name_of(file)} lists {token!r} twice. Remove one.")
            ids[token] = id
        return ids

    ids = parse_json(read_text(file), name_of(file), object_pairs_hook=without_repeats)
    if isinstance(ids.get("model"), dict):
        raise InputError(
            f"{name_of(file)} must be one object from tokens to whole numbers. "
            "For a tokenizer.json, use Tokenizer.load."
        )
    for token, id in ids.items():
        if type(id) is not int:
            raise InputError(
                f"{name_of(file)} gives {token!r} the id {json.dumps(id):.40}. "
                "Write it as a whole number, with no point or quotes."
            )
    return ids


def _read_merges(file: File) -> list[list[str]]:
    """merges.txt: two tokens on each line."""
    merges = []
    for number, line in enumerate(read_lines(file), 1):
        pair = list(filter(None, line.rstrip("\r").split(" ")))
        if not pair or (number == 1 and line.startswith("#version")):
            continue
        if len(pair) != 2:
            raise line_error(file, number, "expected two tokens with a space between them.")
        merges.append(pair)
    return merges


def _require_unknown(token: str, ids: Mapping[str, int], file: File) -> None:
    if token not in ids:
        raise InputError(f"{name_of(file)} has no {token!r}. Name its unknown token in unk_token.")


def render(tokenizer: TokenizerFile) -> Rendered:
    """vocab.json and merges.txt for BPE, or vocab.txt for WordPiece and WordLevel."""
    model = tokenizer.model
    if tokenizer.format == "Unigram":
        raise Refusal("these files have no place for Unigram's scores. Export to sentencepiece.")
    if tokenizer.format != "BPE":
        tokens = requirements.tokens_in_id_order(tokenizer)
        for token in tokens:
            if not token or "\n" in token or "\r" in token or token != token.rstrip():
                raise Refusal(f"{token!r} would not be read back from a line of vocab.txt.")
        return Rendered({LINES: _joined(tokens)}, _NOTE)

    if model.get("ignore_merges"):
        requirements.require_reachable(tokenizer)
    for left, right in model["merges"]:
        if {" ", "\n", "\r"} & set(left + right) or left.startswith("#version"):
            raise Refusal(f"{left!r} + {right!r} would not be read back from a line of merges.txt.")
    ids = {token: id for id, token in tokenizer.tokens.items()}
    files = {
        IDS: json.dumps(ids, ensure_ascii=False, indent=0).encode() + b"\n",
        MERGES: _joined(["#version: 0.2", *map(" ".join, model["merges"])]),
    }
    return Rendered(files, _NOTE)


def _joined(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
