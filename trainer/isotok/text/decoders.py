"""Decoders, which join tokens back into text, and the default decoder for a pipeline."""

import json
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from string import hexdigits

from isotok.common.byte_level import unspell
from isotok.text.pipeline import Pipeline
from isotok.text.specs import Spec, find, flatten

Tokens = list[str]

_BYTES = {f"<0x{high}{low}>": int(high + low, 16) for high in hexdigits for low in hexdigits}
_CLEANUPS = (
    *((f" {tail}", tail) for tail in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {tail}", tail) for tail in ("'s", "'ve", "'re")),
)
_DROP_SEPARATORS = {"Whitespace", "WhitespaceSplit", "BertPreTokenizer", "CharDelimiterSplit"}
_SPACE_TO_MARK = ({"String": " "}, "▁")
_FUSE: Spec = {"type": "Fuse"}


def build_decoder(spec: Spec | None) -> Callable[[Tokens], str]:
    """The function that decodes tokens as `tokenizers` does with this decoder."""
    if spec is None:
        return " ".join
    chain = [(_DECODERS[member["type"]], member) for member in flatten(spec)]

    def decode(tokens: Tokens) -> str:
        for decoder, member in chain:
            tokens = decoder(member, tokens)
        return "".join(tokens)

    decode([])  # A bad pattern must fail when the file is loaded.
    return decode


def space_mark(normalizer: Spec | None, pre_tokenizer: Spec | None) -> str | None:
    """The character that stands for a space in tokens, in pipelines like SentencePiece's."""
    for step in flatten(normalizer) + flatten(pre_tokenizer):
        if step["type"] == "Metaspace":
            return str(step["replacement"])
        if step["type"] == "Replace" and (step["pattern"], step["content"]) == _SPACE_TO_MARK:
            return "▁"
    return None


def matching_decoder(
    normalizer: Spec | None, pre_tokenizer: Spec | None, prefix: str, suffix: str, fallback: bool
) -> Spec | list[Spec] | None:
    """The default decoder: it gives back as much of the normalized text as the tokens hold."""
    to_bytes: list[Spec] = [{"type": "ByteFallback"}] if fallback else []
    metaspace = find("Metaspace", pre_tokenizer)
    if find("ByteLevel", normalizer, pre_tokenizer):
        chain = [*_strip_markers(prefix, suffix), {"type": "ByteLevel"}]
    elif metaspace and not (fallback or prefix or suffix):
        chain = [metaspace]
    elif mark := space_mark(normalizer, pre_tokenizer):
        chain = [*_strip_markers(prefix, suffix), _replacing("String", mark, " "), *to_bytes, _FUSE]
        if metaspace["prepend_scheme"] != "never" if metaspace else find("Prepend", normalizer):
            chain.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    elif not any(map(drops_separators, flatten(pre_tokenizer))):
        chain = [*_strip_markers(prefix, suffix), *to_bytes, _FUSE]
    elif suffix:
        chain = [*_strip_markers(prefix, ""), *to_bytes, {"type": "BPEDecoder", "suffix": suffix}]
    elif prefix:
        chain = [*to_bytes, {"type": "WordPiece", "prefix": prefix, "cleanup": True}]
    elif fallback:
        chain = [*to_bytes, _FUSE]
    else:
        return None  # With no decoder, tokens are joined by spaces.
    return chain if len(chain) > 1 else chain[0]


def drops_separators(step: Spec) -> bool:
    """Whether a pre-tokenizer drops the text that it splits at."""
    return step["type"] in _DROP_SEPARATORS or step.get("behavior") == "Removed"


def _strip_markers(prefix: str, suffix: str) -> list[Spec]:
    patterns = []
    if prefix:
        patterns.append(rf"\A{_escape(prefix)}")
    if suffix:
        patterns.append(rf"{_escape(suffix)}\z")
    return [_replacing("Regex", pattern, "") for pattern in patterns]


def _escape(text: str) -> str:
    return "".join(f"\\{c}" if c in r"\.^$|?*+()[]{}" else c for c in text)


def _replacing(kind: str, pattern: str, content: str) -> Spec:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


@lru_cache(maxsize=1 << 18)
def _raw(token: str) -> bytes:
    return unspell(token) or token.encode()


def _byte_fallback(spec: Spec, tokens: Tokens) -> Tokens:
    decoded: Tokens = []
    for are_bytes, run in groupby(tokens, _BYTES.__contains__):
        if not are_bytes:
            decoded += run
            continue
        raw = bytes(map(_BYTES.__getitem__, run))
        try:
            decoded.append(raw.decode())
        except UnicodeDecodeError:
            decoded += "\ufffd" * len(raw)
    return decoded


def _word_piece(spec: Spec, tokens: Tokens) -> Tokens:
    prefix = spec["prefix"]
    rest = [t.removeprefix(prefix) if t.startswith(prefix) else f" {t}" for t in tokens[1:]]
    spaced = tokens[:1] + rest
    return list(map(_clean_up, spaced)) if spec["cleanup"] else spaced


def _metaspace(spec: Spec, tokens: Tokens) -> Tokens:
    mark = spec["replacement"]
    at_start = " " if spec["prepend_scheme"] == "never" else ""
    return [token.replace(mark, " " if i else at_start) for i, token in enumerate(tokens)]


def _word_ends(spec: Spec, tokens: Tokens) -> Tokens:
    suffix, last = spec["suffix"], len(tokens) - 1
    return [token.replace(suffix, " " if i < last else "") for i, token in enumerate(tokens)]


def _ctc(spec: Spec, tokens: Tokens) -> Tokens:
    kept = [token.replace(spec["pad_token"], "") for token, _ in groupby(tokens)]
    if spec["cleanup"]:
        kept = [_clean_up(token).replace(spec["word_delimiter_token"], " ") for token in kept]
    return list(filter(None, kept))


def _replace(spec: Spec, tokens: Tokens) -> Tokens:
    if old := spec["pattern"].get("String"):
        new = spec["content"]
        return [token.replace(old, new) for token in tokens]
    return list(map(_replacer(json.dumps(spec)), tokens))


@lru_cache(maxsize=16)
def _replacer(spec: str) -> Callable[[str], str]:
    return lru_cache(maxsize=1 << 16)(Pipeline(json.loads(spec), None).normalize)


def _strip(spec: Spec, token: str) -> str:
    start = min(spec["start"], len(token) - len(token.lstrip(spec["content"])))
    stop = max(len(token) - spec["stop"], len(token.rstrip(spec["content"])))
    return token[start:stop]


@lru_cache(maxsize=1 << 16)
def _clean_up(token: str) -> str:
    for spaced, tight in _CLEANUPS:
        token = token.replace(spaced, tight)
    return token


_DECODERS: dict[str, Callable[[Spec, Tokens], Tokens]] = {
    "BPEDecoder": _word_ends,
    "ByteFallback": _byte_fallback,
    "ByteLevel": lambda _, tokens: [b"".join(map(_raw, tokens)).decode(errors="replace")],
    "CTC": _ctc,
    "Fuse": lambda _, tokens: ["".join(tokens)],
    "Metaspace": _metaspace,
    "Replace": _replace,
    "Strip": lambda spec, tokens: [_strip(spec, token) for token in tokens],
    "WordPiece": _word_piece,
}
