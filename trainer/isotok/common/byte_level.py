"""The spelling of raw bytes: the text that stands for them in a vocabulary.

A byte-level vocabulary has a visible character for each byte. Byte fallback has `<0xNN>` tokens.
"""

_VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = sorted(set(range(256)) - set(_VISIBLE))
_CODE_POINT = {byte: byte for byte in _VISIBLE} | {b: 256 + i for i, b in enumerate(_HIDDEN)}
_BYTE = {chr(code_point): byte for byte, code_point in _CODE_POINT.items()}

BYTES_BY_SPELLING = (*_VISIBLE, *_HIDDEN)
"""All bytes, in the order of the characters that stand for them."""

FALLBACK_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))


def spell(raw: bytes) -> str:
    """The bytes as a byte-level vocabulary writes them: one visible character for each byte."""
    return raw.decode("latin-1").translate(_CODE_POINT)


ALPHABET = spell(bytes(range(256)))
"""The character of each byte."""


def unspell(token: str) -> bytes | None:
    """The bytes that a token stands for, or None if it is not spelled in the byte alphabet."""
    try:
        return bytes(map(_BYTE.__getitem__, token))
    except KeyError:
        return None
