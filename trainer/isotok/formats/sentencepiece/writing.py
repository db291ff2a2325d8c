"""Writes a tokenizer as a SentencePiece `.model` file."""

from isotok.formats import requirements
from isotok.formats.requirements import Refusal, Rendered, is_byte_level
from isotok.formats.sentencepiece import proto
from isotok.formats.sentencepiece.pieces import caveat, scores, token_types
from isotok.formats.sentencepiece.pipeline import Settings
from isotok.formats.sentencepiece.spacing import MARK
from isotok.tokenizer_file import TokenizerFile

MODEL = "tokenizer.model"
FILES = (MODEL,)


def render(tokenizer: TokenizerFile) -> Rendered:
    """The `.model` file. Raises Refusal if SentencePiece would give other ids."""
    token_scores, rendered = describe(tokenizer)
    settings, tokens = Settings.of(tokenizer), requirements.tokens_in_id_order(tokenizer)
    types = token_types(tokenizer, settings.spacing.symbols)
    pieces = (
        proto.message({proto.TEXT: token, proto.SCORE: float(score), proto.TYPE: kind})
        for token, score, kind in zip(tokens, token_scores, types, strict=True)
    )
    body = b"".join(proto.field(proto.PIECE, piece) for piece in pieces)
    body += proto.field(proto.TRAINER, _trainer_spec(tokenizer, settings))
    body += proto.field(proto.NORMALIZER, _normalizer_spec(settings))
    return rendered._replace(files={MODEL: body})


def describe(tokenizer: TokenizerFile) -> tuple[list[float], Rendered]:
    """The tokens' scores, and the messages of an export. This is quicker than packing the file."""
    settings = _check(tokenizer)
    for token in requirements.tokens_in_id_order(tokenizer):
        if "\0" in token:
            raise Refusal(f"it rejects the NUL in {token!r}. Remove NULs from the corpus.")
    return scores(tokenizer, settings), Rendered({}, warning=caveat(tokenizer, settings))


def _check(tokenizer: TokenizerFile) -> Settings:
    if tokenizer.format not in proto.MODEL_TYPES or is_byte_level(tokenizer):
        raise Refusal("it runs only Unigram and BPE, on characters and not at byte level.")
    settings = Settings.of(tokenizer)
    spacing = settings.spacing
    for token in tokenizer.added:
        if token.special:
            continue  # SentencePiece never looks for these in text.
        changes_text = spacing.adds_space or spacing.removes_extra_spaces or settings.form
        flagged = token.lstrip or token.rstrip or token.single_word
        # It looks for a token after the spaces have become marks.
        is_escaped = token.normalized and tokenizer.normalizers and tokenizer.format == "BPE"
        spaced = " " in token.content or (MARK in token.content and not is_escaped)
        if changes_text or flagged or spaced:
            raise Refusal(
                f"it treats the spaces in and around the added token {token.content!r} "
                "differently. Make it a special token."
            )
    return settings


def _trainer_spec(tokenizer: TokenizerFile, settings: Settings) -> bytes:
    fields: dict[int, proto.Value] = {
        proto.MODEL_TYPE: proto.MODEL_TYPES[tokenizer.format],
        proto.VOCAB_SIZE: len(tokenizer.tokens),
        proto.BYTE_FALLBACK: tokenizer.byte_fallback,
    }
    if settings.spacing.space_is_suffix:
        fields[proto.SPACE_AS_SUFFIX] = True
    for role, (id_field, piece_field) in proto.ROLE_FIELDS.items():
        token = tokenizer.roles.get(role)
        fields |= {id_field: tokenizer.ids[token], piece_field: token} if token else {id_field: -1}
    return proto.message(fields)


def _normalizer_spec(settings: Settings) -> bytes:
    charsmap = settings.charsmap()
    return proto.message(
        {
            proto.NAME: "user_defined" if charsmap else "identity",
            proto.CHARSMAP: charsmap,
            proto.ADD_DUMMY_PREFIX: settings.spacing.adds_space,
            proto.REMOVE_EXTRA_SPACES: settings.spacing.removes_extra_spaces,
        }
    )
