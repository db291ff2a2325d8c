"""`like:` makes a preset of an existing tokenizer: everything in it but what was learned."""

from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.config.presets import Preset
from isotok.models.learners import default_learner
from isotok.text import AddedToken
from isotok.tokenizer_file import TokenizerFile

_TRAINED_KEYS = (
    "type", "vocab", "merges", "unk_token", "unk_id", "byte_fallback", "continuing_subword_prefix",
    "end_of_word_suffix",
)  # fmt: skip


def preset_like(existing: TokenizerFile) -> Preset:
    document, model = existing.document, existing.model
    placed = _given_tokens(existing)
    middle = existing.size // 2
    # A token stands first if its id is in the lower half, or if no learned token precedes it.
    leads = [id < middle or id == rank for rank, (id, _) in enumerate(placed)]
    return Preset(
        default_learner(model["type"]),
        normalizer=document["normalizer"],
        pre_tokenizer=document["pre_tokenizer"],
        post_processor=document["post_processor"],
        decoder=document["decoder"],
        byte_fallback=existing.byte_fallback,
        prefix=model.get("continuing_subword_prefix"),
        suffix=model.get("end_of_word_suffix"),
        first=tuple(token for (_, token), lead in zip(placed, leads, strict=True) if lead),
        last=tuple(token for (_, token), lead in zip(placed, leads, strict=True) if not lead),
        roles=dict(sorted(existing.roles.items())),
        chat_template=existing.chat_template,
        model_settings={key: model[key] for key in model if key not in _TRAINED_KEYS},
        original=existing,
    )


def _given_tokens(existing: TokenizerFile) -> list[tuple[int, AddedToken]]:
    """The added tokens and the tokens that the tokenizer's files name, sorted with their ids."""
    tokens = {content: AddedToken(content) for content in existing.named_tokens}
    tokens |= {token.content: token for token in existing.added}
    if existing.byte_fallback:
        tokens = {key: token for key, token in tokens.items() if key not in FALLBACK_TOKENS}
    placed = [(existing.ids.get(content, 0), token) for content, token in tokens.items()]
    return sorted(placed, key=lambda pair: pair[0])
