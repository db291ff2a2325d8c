"""From a config to a recipe: start from a preset, and let the other keys override it."""

from collections.abc import Mapping
from typing import Any

from isotok.config import methods, presets
from isotok.config.conflicts import refuse_conflicts
from isotok.config.forbidden import idle_entries
from isotok.config.given_tokens import GivenTokens, arrange, assign_roles
from isotok.config.like import preset_like
from isotok.config.places import KeyPath
from isotok.config.presets import PRESET_FOR_FORMAT, PRESET_NAMES, Preset
from isotok.config.recipe import Recipe
from isotok.config.required_tokens import with_required_tokens
from isotok.config.schema import Config, is_template
from isotok.config.split import pre_tokenizer_of
from isotok.errors import ConfigError, InputError
from isotok.models.learners import LEARNERS
from isotok.storage.small_files import read_text
from isotok.text import post_processors
from isotok.text.decoders.default import matching_decoder
from isotok.text.specs import Kind, Spec, complete, find
from isotok.tokenizer_file import TokenizerFile

MAX_TEMPLATE_BYTES = 1 << 20

_SHAPE_THE_DECODER = ("normalizer", "pre_tokenizer", "prefix", "suffix", "byte_fallback")


def resolve(config: Config) -> Recipe:
    """Apply the config to its preset or base. Options that conflict raise a `ConfigError`."""
    existing = _existing(config)
    preset = preset_like(existing) if existing else _preset_of(config)
    recipe = _override(config, preset)
    if existing and config.extend:
        recipe = methods.with_extension(recipe, config.extend, existing)
    if config.superwords:
        recipe = methods.with_superwords(recipe, config.superwords)
    if config.parity:
        recipe = methods.with_parity(recipe, config.parity)
    if config.required_tokens:
        recipe = with_required_tokens(recipe)
    refuse_conflicts(recipe)
    if entries := config.forbidden_tokens:
        for message in idle_entries(entries, recipe.normalizer, recipe.pipeline()):
            raise config.error(("forbidden_tokens",), message)
    return recipe


def _existing(config: Config) -> TokenizerFile | None:
    """Read the tokenizer that `like` or `extend.base` names, if any."""
    key: KeyPath = ("extend", "base") if config.extend else ("like",)
    source = config.extend.base if config.extend else config.like
    if source is None and not config.extend:
        return None
    from isotok.formats.loading import read_tokenizer  # Late, for start-up's sake.

    try:
        return read_tokenizer(source)
    except InputError as error:
        is_preset = isinstance(source, str) and source in PRESET_NAMES
        hint = f" For the preset, write `preset: {source}`." if is_preset else ""
        raise config.error(key, f"{error}{hint}") from None


def _preset_of(config: Config) -> Preset:
    model = config.model or "bpe"
    if config.split:
        return presets.preset(config.preset or PRESET_FOR_FORMAT["BPE"])
    if config.preset or "pre_tokenizer" not in config.given():
        return presets.preset(config.preset or PRESET_FOR_FORMAT[LEARNERS[model].format])
    return Preset(model)


def _override(config: Config, preset: Preset) -> Recipe:
    model = config.model or preset.model
    parts = _parts(config, preset, model)
    given, roles = _tokens(config, preset, model, parts)
    return Recipe(
        config,
        model,
        config.vocab_size,
        **parts,
        post_processor=_post_processor(config, preset, given, roles),
        decoder=_decoder(config, preset, parts),
        given_tokens=given,
        roles=roles,
        chat_template=_chat_template(config, preset),
        model_settings=preset.model_settings if model == preset.model else {},
        original=preset.original,
    )


def _parts(config: Config, preset: Preset, model: str) -> dict[str, Any]:
    """The settings that the default decoder depends on."""
    same_model = model == preset.model
    prefix, suffix = (preset.prefix, preset.suffix) if same_model else (None, None)
    usual_prefix = "##" if LEARNERS[model].format == "WordPiece" else ""
    fallback = preset.byte_fallback and "byte_fallback" in LEARNERS[model].keys
    return {
        "normalizer": _spec(config, "normalizer", preset.normalizer),
        "pre_tokenizer": _pre_tokenizer(config, preset),
        "prefix": _first(config.continuing_subword_prefix, prefix, usual_prefix),
        "suffix": _first(config.end_of_word_suffix, suffix, ""),
        "byte_fallback": _first(config.byte_fallback, fallback),
    }


def _pre_tokenizer(config: Config, preset: Preset) -> Spec | None:
    spec = _spec(config, "pre_tokenizer", preset.pre_tokenizer)
    if config.split is None:
        return spec
    if not find("ByteLevel", spec):
        key = "preset" if config.preset else "like"
        raise config.error(
            ("split",),
            f"split is for byte-level pipelines, and that of `{key}` works on characters. "
            f"Remove `{key}`, or write a pre_tokenizer in place of split.",
        )
    try:
        return pre_tokenizer_of(config.split)
    except ConfigError as error:
        raise config.error(("split",), str(error)) from None


def _first(*choices: Any) -> Any:
    return next(choice for choice in choices if choice is not None)


def _spec(config: Config, kind: Kind, inherited: Any) -> Spec | None:
    spec = getattr(config, kind) if kind in config.given() else inherited
    try:
        return complete(kind, post_processors.expand(spec) if kind == "post_processor" else spec)
    except ConfigError as error:
        raise config.error((kind,), str(error)) from None


def _tokens(
    config: Config, preset: Preset, model: str, parts: Mapping[str, Any]
) -> tuple[GivenTokens, dict[str, str]]:
    """The given tokens and their roles, with an unknown token if the model needs one."""
    byte_level = find("ByteLevel", parts["normalizer"], parts["pre_tokenizer"])
    format = LEARNERS[model].format
    needed = format in ("WordPiece", "WordLevel") or (format == "Unigram" and not byte_level)
    # BPE works without an unknown token, but then silently drops characters that it lacks.
    advisable = format == "BPE" and not (
        byte_level or config.compat or config.like or config.extend
    )
    given = arrange(config, preset)
    named = config.roles and config.roles.unk
    unlisted = config.special_tokens is None
    if named and unlisted and preset == Preset(model):
        given = arrange(config, preset, named)
    roles = assign_roles(config, preset.roles, given)
    if "unk" in roles or not (needed or (advisable and unlisted)):
        return given, roles
    declined = config.roles is not None and "unk" in config.roles.given()
    if declined and not needed:
        return given, roles
    unknown = "[UNK]" if format in ("WordPiece", "WordLevel") else "<unk>"
    is_bare = preset == Preset(model) and not config.compat
    if declined or not (unlisted or is_bare) or unknown in (token.content for token in given):
        raise config.error(
            ("roles",) if declined else ("special_tokens",),
            f"A {model} model needs an unknown token. List {unknown!r} in special_tokens, "
            "or name another of them as roles.unk.",
        )
    return arrange(config, preset, unknown), dict(sorted({**roles, "unk": unknown}.items()))


def _post_processor(
    config: Config, preset: Preset, given: GivenTokens, roles: Mapping[str, str]
) -> Spec | None:
    spec = _spec(config, "post_processor", preset.post_processor)
    present = {token.content for token in given}

    def successor(token: str) -> str | None:
        """The token that now has this token's role. Else the token itself, if it is kept."""
        heirs = (roles.get(role) for role, old in preset.roles.items() if old == token)
        moved = next((heir for heir in heirs if heir not in (None, token)), None)
        return moved or (token if token in present else None)

    if "post_processor" not in config.given():
        spec = complete("post_processor", post_processors.with_tokens(spec, successor))
    for token in post_processors.tokens_used(spec):
        if token not in present:
            message = f"The post_processor uses {token!r}. Add it to special_tokens."
            raise config.error(("post_processor",), message)
    return post_processors.with_ids(spec, dict.fromkeys(present, 0))


def _decoder(config: Config, preset: Preset, parts: Mapping[str, Any]) -> Spec | None:
    """The config's decoder. Else the preset's while it still fits, or one that does fit."""

    def matching(parts: Mapping[str, Any]) -> Any:
        return matching_decoder(*(parts[name] for name in _SHAPE_THE_DECODER))

    if preset.decoder != "matching":
        untouched = _parts(Config.unchecked({}), preset, preset.model)
        if matching(parts) == matching(untouched):
            return _spec(config, "decoder", preset.decoder)
    return _spec(config, "decoder", matching(parts))


def _chat_template(config: Config, preset: Preset) -> str | None:
    given = config.chat_template
    if given is None:
        return None if "chat_template" in config.given() else preset.chat_template
    try:
        return given if is_template(given) else read_text(given, MAX_TEMPLATE_BYTES)
    except InputError as error:
        raise config.error(("chat_template",), str(error)) from None
