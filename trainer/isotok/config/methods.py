"""What `extend`, `superwords` and `parity` do to a recipe."""

from dataclasses import replace

from isotok.byte_level import ALPHABET
from isotok.config.recipe import Recipe
from isotok.config.sections import Extend, Parity, Superwords
from isotok.errors import ConfigError, suggest
from isotok.models import options
from isotok.text import unicode
from isotok.text.specs import Spec, complete, find, split_name
from isotok.text.splits import LINE_PATTERNS, MARKED_PATTERNS, PATTERNS, byte_level_split
from isotok.tokenizer_file import TokenizerFile

KEEP_MARKS = "marks"

_WITH_MARKS = {**MARKED_PATTERNS, "qwen2": "multilingual"}
_SINGLE_DIGITS = ("qwen2", "multilingual")


def extending(recipe: Recipe, extend: Extend, base: TokenizerFile) -> Recipe:
    config = recipe.config
    if recipe.format != "BPE" or recipe.prefix or recipe.suffix:
        message = f"{base.origin} is not BPE without a prefix or suffix, which is all that extends."
        raise config.error(("extend", "base"), f"{message} Train afresh with `like:`.")
    for key in ("limit_alphabet", "character_coverage", "initial_alphabet"):
        if getattr(config, key):
            raise config.error((key,), f"extend adds characters by their counts. Remove {key}.")
    for number, script in enumerate(extend.scripts):
        if script not in unicode.scripts():
            message = f"{script!r} is no Unicode script. {suggest(script, unicode.scripts())}"
            raise config.error(("extend", "scripts", number), message)
    return replace(
        recipe,
        sizes=(len(base.ids) + extend.add,),
        pre_tokenizer=_resplit(recipe, extend.split) if extend.split else recipe.pre_tokenizer,
        base=base,
        extension=options.Extension(base.document["model"], extend.scripts),
    )


def spanning_words(recipe: Recipe, superwords: Superwords) -> Recipe:
    """The looser split is the one that counting runs, and the one that ships."""
    split = split_name(recipe.pre_tokenizer)
    if not recipe.byte_level or recipe.prefix or recipe.suffix or split not in PATTERNS:
        raise recipe.config.error(
            ("superwords",),
            "superwords needs byte-level BPE with no prefix or suffix and the split of a preset. "
            f"Choose from: {', '.join(PATTERNS)}.",
        )
    if superwords.after < (least := len(ALPHABET) + len(recipe.tokens)):
        raise recipe.config.error(
            ("superwords", "after"),
            "`after` is a vocabulary size, which counts the bytes and the special and added "
            f"tokens. Make it at least {least}.",
        )
    if recipe.sizes and superwords.after >= recipe.sizes[0]:
        message = f"No room is left for superwords. Make `after` less than {recipe.sizes[0]}."
        raise recipe.config.error(("superwords", "after"), message)
    lines = byte_level_split(LINE_PATTERNS[1 if split in _SINGLE_DIGITS else 3])
    return replace(
        recipe,
        pre_tokenizer=complete("pre_tokenizer", lines),
        superwords=options.Superwords(split, superwords.after, superwords.max_words),
    )


def with_parity(recipe: Recipe, parity: Parity) -> Recipe:
    for source in recipe.config.corpus:
        if source.path and not source.name and source.path in (parity.ratios or {}):
            raise recipe.config.error(
                ("parity", "ratios", source.path),
                "The keys of `ratios` go into the manifest, which holds no paths. Give the source "
                f"{source.path} a `name`, and use that.",
            )
    return replace(recipe, parity=options.Parity(parity.ratios or {}, parity.after))


def _resplit(recipe: Recipe, split: str) -> Spec | None:
    def refusal(message: str) -> ConfigError:
        return recipe.config.error(("extend", "split"), message)

    to_bytes = find("ByteLevel", recipe.pre_tokenizer)
    if not to_bytes or to_bytes["add_prefix_space"]:
        raise refusal("Only a byte-level base that adds no space can take a new split. Remove it.")
    if split == KEEP_MARKS:
        own = split_name(recipe.pre_tokenizer)
        if own is None:
            raise refusal("The base's split is not a preset's, so write the new pattern in full.")
        if own not in _WITH_MARKS:
            return recipe.pre_tokenizer
        split = _WITH_MARKS[own]
    elif split not in PATTERNS and split.replace("-", "").replace("_", "").isalnum():
        raise refusal(f"{split!r} is no split. {suggest(split, [KEEP_MARKS, *PATTERNS])}")
    try:
        return complete("pre_tokenizer", byte_level_split(split))
    except ConfigError as error:
        raise refusal(str(error)) from None
