"""Decoders, which join tokens back into text as `tokenizers` does."""

import json
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from string import hexdigits

from isotok.common.byte_level import unspell
from isotok.text.pipeline import Pipeline
from isotok.text.specs import Spec, flatten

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
