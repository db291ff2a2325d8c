"""Refuses options that cannot work together, so that no option is ever ignored."""

from collections.abc import Iterator

from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS, spell, unspell
from isotok.config.recipe import Recipe
from isotok.config.schema import Config
from isotok.models.learners import LEARNERS, MODELS

_NOT_AT_BYTE_LEVEL = ("byte_fallback", "limit_alphabet", "character_coverage")
_NOT_IN_HUGGINGFACE = (
    "byte_fallback", "character_coverage", "added_tokens", "reserved_tokens", "min_word_count",
    "max_distinct_words", "character_boundaries", "superwords", "parity", "extend",
    "min_documents", "forbidden_tokens", "required_tokens",
)  # fmt: skip
_ONLY_FOR_CHARACTERS = (
    "A byte-level pipeline holds all 256 bytes, so {} has no use. Remove it, or choose a pipeline "
    "that works on characters, such as `preset: llama2`."
)

Conflicts = Iterator[tuple[str, str]]
"""For each conflict, the key at fault and the message."""


def refuse_conflicts(recipe: Recipe) -> None:
    for check in (_with_objective, _with_model, _with_bytes, _with_huggingface, _with_size):
        for key, message in check(recipe):
            raise recipe.config.error((key,), message)


def _is_used(config: Config, key: str) -> bool:
    value = getattr(config, key)
    return bool(value) and value != Config.default(key)


def _with_objective(recipe: Recipe) -> Conflicts:
    config = recipe.config
    if config.objective != "fewest_tokens":
        return
    if config.extend:
        yield (
            "objective",
            "fewest_tokens sets every score, and extend keeps those of its base. Remove objective: "
            "new pieces are scored on the base's scale, also if it was trained for fewest_tokens.",
        )
    if recipe.model != "unigram":
        yield "objective", f"objective is for Unigram, not {recipe.model}. Set `model: unigram`."
    if config.parity:
        yield (
            "parity",
            "fewest_tokens drops tokens by the total count, which would undo parity. Remove "
            "parity, and favour groups with `balance` or `weight`.",
        )


def _with_model(recipe: Recipe) -> Conflicts:
    taken = LEARNERS[recipe.learner].keys
    for key in Config.annotations():
        models = [name for name in MODELS if key in LEARNERS[name].keys]
        if models and key not in taken and _is_used(recipe.config, key):
            yield key, f"{key} is for {' and '.join(models)} models, not {recipe.model}. Remove it."
    if recipe.byte_fallback and (recipe.prefix or recipe.suffix):
        yield (
            "continuing_subword_prefix" if recipe.prefix else "end_of_word_suffix",
            "tokenizers would spell a prefix or suffix in fallback bytes too, and decode it as "
            "text. Remove it, or byte_fallback.",
        )


def _with_bytes(recipe: Recipe) -> Conflicts:
    config = recipe.config
    if recipe.byte_level:
        for key in _NOT_AT_BYTE_LEVEL:
            if recipe.byte_fallback if key == "byte_fallback" else _is_used(config, key):
                yield key, _ONLY_FOR_CHARACTERS.format(key)
        # Scripts for `tokenizers` list the whole byte alphabet, which is what they get.
        if set(config.initial_alphabet) not in (set(), set(ALPHABET)):
            yield "initial_alphabet", _ONLY_FOR_CHARACTERS.format("initial_alphabet")
    elif config.character_boundaries:
        yield "character_boundaries", "Only byte-level tokens can split a character. Remove it."
    for token in recipe.tokens if recipe.base is None else ():
        if _stands_for_a_byte(recipe, token.content):
            yield (
                "special_tokens" if token.special else "added_tokens",
                f"The token {token.content!r} is how this model spells a single byte, which would "
                "then be lost. Choose another spelling.",
            )


def _stands_for_a_byte(recipe: Recipe, content: str) -> bool:
    if recipe.byte_level:
        return len(content) == 1 and unspell(content) not in (None, content.encode())
    return recipe.byte_fallback and content in FALLBACK_TOKENS


def _with_huggingface(recipe: Recipe) -> Conflicts:
    if not recipe.huggingface:
        return
    config = recipe.config
    lacking = {key: key for key in _NOT_IN_HUGGINGFACE if _is_used(config, key)}
    if recipe.byte_fallback:
        lacking["byte_fallback"] = "byte_fallback"
    if config.special_position == "last":
        lacking["special_position"] = "special_position: last"
    if config.on_shortfall == "pad":
        lacking["on_shortfall"] = "on_shortfall: pad"
    if config.max_token_length and recipe.model != "bpe":
        lacking["max_token_length"] = f"max_token_length for {recipe.model}"
    if recipe.format == "Unigram":
        yield "compat", "No two runs of the Unigram trainer of tokenizers agree. Remove compat."
    for key, what in lacking.items():
        yield key, f"The trainers of tokenizers have no {what}. Remove it, or compat: huggingface."


def _with_size(recipe: Recipe) -> Conflicts:
    """A `vocab_size` that is too small. Only at byte level is that known before counting."""
    if not recipe.byte_level or recipe.format == "WordLevel" or recipe.prefix or recipe.suffix:
        return
    fixed = {*ALPHABET, *(token.content for token in recipe.tokens)}
    minimum = len(fixed.union(map(spell, recipe.required)))
    if recipe.sizes and recipe.sizes[0] < minimum and not recipe.base:
        kinds = "special and required" if recipe.required else "special"
        yield (
            "vocab_size",
            f"vocab_size {recipe.sizes[0]} is too small: the 256 bytes and the {kinds} tokens "
            f"need at least {minimum}.",
        )
