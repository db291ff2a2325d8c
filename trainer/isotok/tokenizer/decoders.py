"""Tokens back to text, with the meaning that tokenizer.json gives each decoder."""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from string import hexdigits

from isotok.byte_level import unspell
from isotok.text import Pipeline
from isotok.text.specs import Spec, flatten

Decoder = Callable[[list[str]], list[str]]

_BYTES = {f"<0x{high}{low}>": int(high + low, 16) for high in hexdigits for low in hexdigits}
_CLEANUPS = (
    *((f" {tail}", tail) for tail in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {tail}", tail) for tail in ("'s", "'ve", "'re")),
)


def build_decoder(spec: Spec | None) -> Callable[[list[str]], str]:
    if spec is None:
        return " ".join
    chain = [_BUILDERS[member["type"]](member) for member in flatten(spec)]

    def decode(tokens: list[str]) -> str:
        for decoder in chain:
            tokens = decoder(tokens)
        return "".join(tokens)

    return decode


def _byte_level(spec: Spec) -> Decoder:
    @lru_cache(maxsize=1 << 18)
    def raw(token: str) -> bytes:
        return unspell(token) or token.encode()

    return lambda tokens: [b"".join(map(raw, tokens)).decode(errors="replace")]


def _byte_fallback(spec: Spec) -> Decoder:
    def decode(tokens: list[str]) -> list[str]:
        decoded: list[str] = []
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

    return decode


def _word_piece(spec: Spec) -> Decoder:
    prefix = spec["prefix"]

    def decode(tokens: list[str]) -> list[str]:
        rest = [t.removeprefix(prefix) if t.startswith(prefix) else f" {t}" for t in tokens[1:]]
        spaced = tokens[:1] + rest
        return list(map(_clean_up, spaced)) if spec["cleanup"] else spaced

    return decode


def _metaspace(spec: Spec) -> Decoder:
    mark = spec["replacement"]
    at_start = " " if spec["prepend_scheme"] == "never" else ""
    return lambda tokens: [t.replace(mark, " " if i else at_start) for i, t in enumerate(tokens)]


def _word_ends(spec: Spec) -> Decoder:
    return lambda tokens: [
        token.replace(spec["suffix"], " " if i < len(tokens) else "")
        for i, token in enumerate(tokens, 1)
    ]


def _ctc(spec: Spec) -> Decoder:
    def decode(tokens: list[str]) -> list[str]:
        kept = [token.replace(spec["pad_token"], "") for token, _ in groupby(tokens)]
        if spec["cleanup"]:
            kept = [_clean_up(token).replace(spec["word_delimiter_token"], " ") for token in kept]
        return list(filter(None, kept))

    return decode


def _replace(spec: Spec) -> Decoder:
    if old := spec["pattern"].get("String"):
        new = spec["content"]
        return lambda tokens: [token.replace(old, new) for token in tokens]
    replace = lru_cache(maxsize=1 << 16)(Pipeline(spec, None).normalize)
    return lambda tokens: list(map(replace, tokens))


def _strip(spec: Spec) -> Decoder:
    def strip(token: str) -> str:
        start = min(spec["start"], len(token) - len(token.lstrip(spec["content"])))
        stop = max(len(token) - spec["stop"], len(token.rstrip(spec["content"])))
        return token[start:stop]

    return lambda tokens: list(map(strip, tokens))


@lru_cache(maxsize=1 << 16)
def _clean_up(token: str) -> str:
    for spaced, tight in _CLEANUPS:
        token = token.replace(spaced, tight)
    return token


_BUILDERS: dict[str, Callable[[Spec], Decoder]] = {
    "BPEDecoder": _word_ends,
    "ByteFallback": _byte_fallback,
    "ByteLevel": _byte_level,
    "CTC": _ctc,
    "Fuse": lambda spec: lambda tokens: ["".join(tokens)],
    "Metaspace": _metaspace,
    "Replace": _replace,
    "Strip": _strip,
    "WordPiece": _word_piece,
}
