"""SentencePiece's ModelProto: the numbers of its fields, and protobuf's wire format."""

import struct
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any

PIECE, TRAINER, NORMALIZER, DENORMALIZER = 1, 2, 3, 5
# The fields of a piece, of TrainerSpec and of NormalizerSpec.
TEXT, SCORE, TYPE = 1, 2, 3
MODEL_TYPE, VOCAB_SIZE, SPACE_AS_SUFFIX, BYTE_FALLBACK = 3, 4, 24, 35
NAME, CHARSMAP, ADD_DUMMY_PREFIX, REMOVE_EXTRA_SPACES, ESCAPE_SPACES = 1, 2, 3, 4, 5
ROLE_FIELDS = {"unk": (40, 45), "bos": (41, 46), "eos": (42, 47), "pad": (43, 48)}
"""The fields of TrainerSpec that hold each role's id and piece."""
MODEL_TYPES = {"Unigram": 1, "BPE": 2, "word": 3, "char": 4}

Value = bool | int | float | str | bytes

_VARINT, _SIZED, _FLOAT = 0, 2, 5


class TokenType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


def message(fields: Mapping[int, Value]) -> bytes:
    return b"".join(field(number, fields[number]) for number in sorted(fields))


def field(number: int, value: Value) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3 | _VARINT) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | _FLOAT) + struct.pack("<f", value)
    raw = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | _SIZED) + _varint(len(raw)) + raw


def fields_of(raw: bytes) -> Iterator[tuple[int, Any]]:
    """Each field's number and value. Raises ValueError if the message is damaged."""
    if not isinstance(raw, bytes):
        raise ValueError("a number stands where a message should")
    at = 0
    while at < len(raw):
        tag, at = _read_varint(raw, at)
        number, wire_type = divmod(tag, 8)
        if wire_type not in (_VARINT, _SIZED, _FLOAT):
            raise ValueError("it has a field of an unknown type")
        value, at = (4, at) if wire_type == _FLOAT else _read_varint(raw, at)
        if wire_type == _VARINT:
            yield number, value
            continue
        content, at = raw[at : at + value], at + value
        if at > len(raw):
            raise ValueError("it ends inside a field")
        yield number, struct.unpack("<f", content)[0] if wire_type == _FLOAT else content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _read_varint(raw: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(raw[start : start + 10]):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, start + place + 1
    raise ValueError("it ends inside a number")
