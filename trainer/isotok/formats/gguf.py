"""A GGUF file for llama.cpp that holds a vocabulary and no tensors."""

import struct
from pathlib import Path
from typing import Any

from isotok.formats import requirements
from isotok.formats.requirements import Refusal, Rendered, is_byte_level
from isotok.formats.sentencepiece.pieces import caveat, scores, token_types
from isotok.formats.sentencepiece.pipeline import Settings
from isotok.formats.split_meaning import known_split
from isotok.text.splits import PATTERNS
from isotok.tokenizer_file import TokenizerFile

MODEL = "tokenizer.gguf"
FILES = (MODEL,)

# llama.cpp's splits are compiled in. These are its names for those that we know.
_SPLITS = {
    "gpt2": "gpt-2",
    "llama3": "llama-bpe",
    "qwen2": "qwen2",
    "multilingual": "qwen35",
    "deepseek-v3": "deepseek-v3",
    "smollm": "smollm",
    "seed-coder": "seed-coder",
    "k-exaone": "exaone-moe",
}
# The misspelling is the format's own.
_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding", "sep": "seperator"}
_VERSION, _ALIGNMENT, _ARRAY = 3, 32, 9
_TYPES = {"B": 0, "I": 4, "i": 5, "f": 6, "?": 7, "text": 8}

# Each value has its type: "text" or a `struct` code. Bytes and lists are arrays of that type.
# A function stands for a value that is slow to make and causes no refusal. Only `_file` calls it.
Metadata = dict[str, tuple[str, Any]]


def render(tokenizer: TokenizerFile) -> Rendered:
    """The GGUF file. Raises Refusal if llama.cpp would give other ids."""
    metadata, rendered = describe(tokenizer)
    return rendered._replace(files={MODEL: _file(metadata)})


def describe(tokenizer: TokenizerFile) -> tuple[Metadata, Rendered]:
    """The file's metadata, and the messages of an export. This is quicker than packing the file."""
    byte_level = is_byte_level(tokenizer)
    if tokenizer.format == "WordPiece":
        raise Refusal("llama.cpp normalizes and splits text for WordPiece in a way of its own.")
    if tokenizer.format == "WordLevel" or (byte_level and tokenizer.format != "BPE"):
        raise Refusal("llama.cpp runs only BPE, and Unigram on characters.")
    requirements.require_plain_added_tokens(tokenizer)
    fields: Metadata = {
        **(_byte_level(tokenizer) if byte_level else _scored(tokenizer)),
        "tokens": ("text", requirements.tokens_in_id_order(tokenizer)),
        "token_type": ("i", lambda: token_types(tokenizer)),
        **_roles(tokenizer),
    }
    metadata: Metadata = {"general.architecture": ("text", "llama")}
    metadata |= {f"tokenizer.ggml.{key}": value for key, value in fields.items()}
    if tokenizer.chat_template:
        metadata["tokenizer.chat_template"] = "text", tokenizer.chat_template
    if not byte_level:
        note = (
            "llama.cpp's model converter needs a tokenizer.model in the model's folder, or its ids "
            "will be wrong. `isotok export --to sentencepiece` writes one."
        )
        return metadata, Rendered({}, note, caveat(tokenizer, Settings.of(tokenizer)))
    split = _split_name(tokenizer)
    note = (
        "llama.cpp's model converter will not recognise a new vocabulary. To convert a model, add "
        f'`return "{split}"` as the first line of get_vocab_base_pre, which convert_hf_to_gguf.py '
        "calls to set tokenizer.ggml.pre."
    )
    if "eos_token_id" not in fields:
        raise Refusal(
            "with no special token, llama.cpp takes id 11 for bos and eos, and stops generating "
            "at it. Add one to `special_tokens`."
        )
    warning = "llama.cpp's deepseek-v3 split takes ~ for no symbol, so text with ~ may differ."
    return metadata, Rendered({}, note, warning if split == "deepseek-v3" else None)


def has_tokens(path: Path, tokenizer: TokenizerFile) -> bool:
    """Whether a file that holds only a vocabulary lists exactly this tokenizer's tokens."""
    tokens = list(tokenizer.tokens.values())
    listing = _packed("Q", len(tokens)) + b"".join(_packed("text", token) for token in tokens)
    return listing in path.read_bytes()


def _split_name(tokenizer: TokenizerFile) -> str:
    """What `tokenizer.ggml.pre` must say for a byte-level model."""
    split = known_split(tokenizer.pre_tokenizers)
    if split in _SPLITS:
        return _SPLITS[split]
    if split == "o200k":
        raise Refusal(
            "llama.cpp's version of the o200k split treats case and combining marks differently. "
            "The multilingual preset also keeps them in words, and can be exported."
        )
    presets = ", ".join(name for name in _SPLITS if name in PATTERNS)
    raise Refusal(
        "llama.cpp has only the splits that are compiled into it. "
        f"Use the pre_tokenizer of one of these presets: {presets}. "
        "For superwords, use `split: k-exaone` with `span: letters`."
    )


def _byte_level(tokenizer: TokenizerFile) -> Metadata:
    """The metadata for byte-level BPE, which llama.cpp runs from merges."""
    requirements.require_no_affixes(tokenizer)
    requirements.require_no_normalizer(tokenizer)
    model, split = tokenizer.model, _split_name(tokenizer)
    requirements.require_all_bytes(tokenizer)
    looks_up_whole_words = split == "llama-bpe"
    if looks_up_whole_words != bool(model.get("ignore_merges")):
        requirements.require_reachable(tokenizer)
    return {
        "model": ("text", "gpt2"),
        "pre": ("text", split),
        "merges": ("text", lambda: [" ".join(merge) for merge in model["merges"]]),
    }


def _scored(tokenizer: TokenizerFile) -> Metadata:
    """The metadata for a model on characters, which llama.cpp runs from scores."""
    settings = Settings.of(tokenizer)
    spacing = settings.spacing
    if spacing.space_is_suffix:
        raise Refusal("llama.cpp cannot add a space after the text (treat_whitespace_as_suffix).")
    if spacing.symbols:
        raise Refusal(f"llama.cpp would space the symbol {spacing.symbols[0]!r} differently.")
    if tokenizer.format == "Unigram" and tokenizer.byte_fallback:
        raise Refusal("llama.cpp has no byte fallback for Unigram.")
    if tokenizer.format == "BPE" and (
        not tokenizer.byte_fallback or settings.form or spacing.removes_extra_spaces
    ):
        raise Refusal("llama.cpp runs BPE on characters only as the llama2 and gemma presets do.")
    for token in tokenizer.added:
        if token.normalized:
            raise Refusal(f"llama.cpp matches {token.content!r} before it normalizes, not after.")
    fields: Metadata = {
        "model": ("text", "llama" if tokenizer.format == "BPE" else "t5"),
        "scores": ("f", scores(tokenizer, settings)),
        "add_space_prefix": ("?", spacing.adds_space),
        "remove_extra_whitespaces": ("?", spacing.removes_extra_spaces),
    }
    if settings.has_charsmap:
        fields["precompiled_charsmap"] = "B", settings.charsmap
    return fields


def _roles(tokenizer: TokenizerFile) -> Metadata:
    ids = {role: tokenizer.ids[token] for role, token in tokenizer.roles.items()}
    fields: Metadata = {}
    for role, around in (("bos", tokenizer.template.before), ("eos", tokenizer.template.after)):
        if around and around != (ids.setdefault(role, around[0]),):
            raise Refusal("llama.cpp can add only the bos token before a text and eos after it.")
        fields[f"add_{role}_token"] = "?", bool(around)
    # For BPE, llama.cpp fills a missing bos or eos with a fixed id: some ordinary token.
    spare = ids.get("eos", ids.get("bos", min(tokenizer.special_ids, default=None)))
    if tokenizer.format == "BPE" and spare is not None:
        ids = {"bos": spare, "eos": spare} | ids
    return fields | {f"{key}_token_id": ("I", ids[r]) for r, key in _ROLES.items() if r in ids}


def _file(metadata: Metadata) -> bytes:
    parts = [b"GGUF", struct.pack("<IQQ", _VERSION, 0, len(metadata))]
    for key, (kind, given) in metadata.items():
        value = given() if callable(given) else given
        parts.append(_packed("text", key))
        if isinstance(value, list | bytes):
            parts.append(struct.pack("<IIQ", _ARRAY, _TYPES[kind], len(value)))
            parts += (_packed(kind, item) for item in value)
        else:
            parts += struct.pack("<I", _TYPES[kind]), _packed(kind, value)
    content = b"".join(parts)
    return content + bytes(-len(content) % _ALIGNMENT)


def _packed(kind: str, value: Any) -> bytes:
    if kind != "text":
        return struct.pack(f"<{kind}", value)
    raw: bytes = value.encode()
    return struct.pack("<Q", len(raw)) + raw
