"""A SentencePiece model: its ModelProto, in protobuf's wire format."""

import struct
from collections.abc import Mapping

from isotok.exports import checks, pieces
from isotok.exports.requirements import Design, Refusal, Rendered
from isotok.tokenizer_file.loaded import Loaded

MODEL = "tokenizer.model"
FILES = (MODEL,)

_MODEL_TYPES = {"unigram": 1, "bpe": 2}
# The numbers of the fields in TrainerSpec that hold each role's id and piece.
_ROLE_FIELDS = {"unk": (40, 45), "bos": (41, 46), "eos": (42, 47), "pad": (43, 48)}

Value = bool | int | float | str | bytes


def render(loaded: Loaded, design: Design) -> Rendered:
    _check(design)
    spacing = pieces.Spacing.of(design)
    tokens = checks.tokens_in_id_order(loaded)
    for token in tokens:
        if "\0" in token:
            raise Refusal(f"it rejects the NUL in {token!r}. Remove NULs from the corpus.")
    rows = zip(tokens, pieces.scores(loaded, spacing), pieces.kinds(loaded), strict=True)
    listed = (_message({1: token, 2: float(score), 3: kind}) for token, score, kind in rows)
    body = b"".join(_field(1, piece) for piece in listed)
    specs = _message({2: _trainer_spec(loaded, design), 3: _normalizer_spec(spacing)})
    return Rendered({MODEL: body + specs}, warning=pieces.caveat(design))


def _check(design: Design) -> None:
    if design.model not in _MODEL_TYPES or design.byte_level:
        raise Refusal("it runs only Unigram and BPE, on characters and not at byte level.")
    spacing = pieces.check(design)
    for token in design.added:
        if token.special:
            continue  # SentencePiece never looks for these in text.
        changes_text = spacing.adds_prefix or spacing.unicode_form
        flagged = token.lstrip or token.rstrip or token.single_word
        if changes_text or flagged or {" ", pieces.MARK} & set(token.content):
            raise Refusal(
                f"it treats the spaces in and around the added token {token.content!r} "
                "differently. Make it a special token."
            )


def _trainer_spec(loaded: Loaded, design: Design) -> bytes:
    model_type, vocab_size, byte_fallback = 3, 4, 35
    fields: dict[int, Value] = {
        model_type: _MODEL_TYPES[design.model],
        vocab_size: len(loaded.lexicon.tokens),
        byte_fallback: design.byte_fallback,
    }
    for role, (id_field, piece_field) in _ROLE_FIELDS.items():
        token = loaded.roles.get(role)
        fields |= (
            {id_field: loaded.lexicon.ids[token], piece_field: token} if token else {id_field: -1}
        )
    return _message(fields)


def _normalizer_spec(spacing: pieces.Spacing) -> bytes:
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
