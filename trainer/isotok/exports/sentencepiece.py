"""A SentencePiece model: its ModelProto, in protobuf's wire format."""

import struct
from collections.abc import Mapping

from isotok.exports import requirements
from isotok.exports.requirements import Refusal, Rendered, is_byte_level
from isotok.exports.sentencepiece_vocab import MARK, Spacing, caveat, scores, token_types
from isotok.tokenizer_file import TokenizerFile

MODEL = "tokenizer.model"
FILES = (MODEL,)

_MODEL_TYPES = {"Unigram": 1, "BPE": 2}
# The numbers of the fields in TrainerSpec that hold each role's id and piece.
_ROLE_FIELDS = {"unk": (40, 45), "bos": (41, 46), "eos": (42, 47), "pad": (43, 48)}

Value = bool | int | float | str | bytes


def render(tokenizer: TokenizerFile) -> Rendered:
    spacing = _check(tokenizer)
    tokens = requirements.tokens_in_id_order(tokenizer)
    for token in tokens:
        if "\0" in token:
            raise Refusal(f"it rejects the NUL in {token!r}. Remove NULs from the corpus.")
    rows = zip(tokens, scores(tokenizer, spacing), token_types(tokenizer), strict=True)
    listed = (_message({1: token, 2: float(score), 3: kind}) for token, score, kind in rows)
    body = b"".join(_field(1, piece) for piece in listed)
    specs = _message({2: _trainer_spec(tokenizer), 3: _normalizer_spec(spacing)})
    return Rendered({MODEL: body + specs}, warning=caveat(tokenizer))


def _check(tokenizer: TokenizerFile) -> Spacing:
    if tokenizer.format not in _MODEL_TYPES or is_byte_level(tokenizer):
        raise Refusal("it runs only Unigram and BPE, on characters and not at byte level.")
    spacing = Spacing.of(tokenizer)
    for token in tokenizer.added:
        if token.special:
            continue  # SentencePiece never looks for these in text.
        changes_text = spacing.adds_prefix or spacing.unicode_form
        flagged = token.lstrip or token.rstrip or token.single_word
        if changes_text or flagged or {" ", MARK} & set(token.content):
            raise Refusal(
                f"it treats the spaces in and around the added token {token.content!r} "
                "differently. Make it a special token."
            )
    return spacing


def _trainer_spec(tokenizer: TokenizerFile) -> bytes:
    model_type, vocab_size, byte_fallback = 3, 4, 35
    fields: dict[int, Value] = {
        model_type: _MODEL_TYPES[tokenizer.format],
        vocab_size: len(tokenizer.tokens),
        byte_fallback: tokenizer.byte_fallback,
    }
    for role, (id_field, piece_field) in _ROLE_FIELDS.items():
        token = tokenizer.roles.get(role)
        fields |= {id_field: tokenizer.ids[token], piece_field: token} if token else {id_field: -1}
    return _message(fields)


def _normalizer_spec(spacing: Spacing) -> bytes:
    name, precompiled_charsmap, add_dummy_prefix, remove_extra_whitespaces = 1, 2, 3, 4
    charsmap = spacing.charsmap()
    return _message(
        {
            name: "user_defined" if charsmap else "identity",
            precompiled_charsmap: charsmap,
            add_dummy_prefix: spacing.adds_prefix,
            remove_extra_whitespaces: spacing.splits_at_spaces,
        }
    )


def _message(fields: Mapping[int, Value]) -> bytes:
    return b"".join(_field(number, fields[number]) for number in sorted(fields))


def _field(number: int, value: Value) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    raw = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(raw)) + raw


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
