"""The options that `manifest.json` records of a training run."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from isotok.config import Config, Recipe
from isotok.text import AddedToken
from isotok.text.specs import split_name

_AS_GIVEN = (
    "min_frequency", "min_word_count", "max_token_length", "limit_alphabet",
    "character_coverage", "character_boundaries", "compat", "max_distinct_words",
    "min_documents", "objective", "allow_private_tokens",
)  # fmt: skip
_SECTIONS = {"extend": {"base"}, "superwords": set(), "parity": {"text"}}
"""The sections that the manifest describes, each with its keys that hold paths to leave out."""


def described_options(recipe: Recipe, size: int) -> dict[str, Any]:
    """The resolved options that are not at their defaults. Equivalent configs give the same."""
    config = recipe.config
    given = recipe.given_tokens.tokens[: len(recipe.given_tokens.tokens) - config.reserved_tokens]
    options: dict[str, Any] = {
        "model": recipe.model,
        "vocab_size": size,
        "normalizer": recipe.normalizer,
        "pre_tokenizer": recipe.pre_tokenizer,
        "post_processor": recipe.post_processor,
        "decoder": recipe.decoder,
        "byte_fallback": recipe.byte_fallback,
        "continuing_subword_prefix": recipe.prefix,
        "end_of_word_suffix": recipe.suffix,
        "special_tokens": [_token(token) for token in given if token.special],
        "added_tokens": [_token(token) for token in given if not token.special],
        "reserved_tokens": config.reserved_tokens,
        "final_tokens": [_token(token) for token in recipe.given_tokens.tail],
        "special_position": "last" if recipe.given_tokens.position == "last" else None,
        "roles": dict(recipe.roles),
        "tokenizer_config": config.tokenizer_config,
        "initial_alphabet": [] if recipe.byte_level else sorted(config.initial_alphabet),
    }
    options["forbidden_tokens"] = [entry.given() for entry in config.forbidden_tokens]
    if config.on_shortfall == "pad":  # The other values change no token.
        options["on_shortfall"] = "pad"
    required = (entry.text or entry.given() for entry in config.required_tokens)
    options["required_tokens"] = sorted({str(entry): entry for entry in required}.values(), key=str)
    for key in _AS_GIVEN:
        if getattr(config, key) != Config.default(key):
            options[key] = _plain(getattr(config, key))
    options = {key: value for key, value in options.items() if value}
    for key, paths in _SECTIONS.items():
        if section := getattr(config, key):
            options[key] = _plain(section.to_keys(paths, keeps_defaults=False))
    if recipe.superwords and not split_name(words := dict(recipe.superwords.split)):
        options["superwords"]["words"] = words  # `pre_tokenizer` has only the looser split.
    if config.parity and config.parity.groups:
        options["parity"]["groups"] = sorted(set(config.parity.groups))
    return options


def _token(token: AddedToken) -> Any:
    flags = {flag: True for flag, on in asdict(token).items() if on is True and flag != "special"}
    return {"content": token.content, **flags} if flags else token.content


def _plain(value: Any) -> Any:
    """A value for JSON, with mappings sorted and decimals in one form."""
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    return f"{value.normalize():f}" if isinstance(value, Decimal) else value
