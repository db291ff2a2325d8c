"""What `extend`, `superwords` and `parity` do to a recipe."""

from dataclasses import replace

from isotok.common.byte_level import ALPHABET
from isotok.config.given_tokens import GivenTokens
from isotok.config.recipe import Recipe
from isotok.config.sections import Extend, Parity, Superwords
from isotok.config.split import AnySplit, patterns_of, pre_tokenizer_of
from isotok.errors import ConfigError, suggest
from isotok.models import options
from isotok.text import AddedToken, spans, unicode
from isotok.text.specs import Spec, complete, find, flatten, split_name
from isotok.text.splits import LINE_PATTERNS, MARKED_PATTERNS, byte_level_split
from isotok.tokenizer_file import TokenizerFile

KEEP_MARKS = "marks"

_WITH_MARKS = {**MARKED_PATTERNS, "qwen2": "multilingual"}


def with_extension(recipe: Recipe, extend: Extend, base: TokenizerFile) -> Recipe:
    """Make the recipe continue `base`, and refuse a base that cannot be extended."""
    config = recipe.config
    has_affix = recipe.format == "BPE" and (recipe.prefix or recipe.suffix)
    if has_affix or recipe.format == "WordLevel":
        raise config.error(
            ("extend", "base"),
            f"{base.origin} is {recipe.format}{' with a prefix or suffix' if has_affix else ''}, "
            "which cannot be extended. Train afresh with `like:`.",
        )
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
        given_tokens=_with_special_tokens(recipe, extend, base),
        base=base,
        extension=options.Extension(base.document["model"], extend.scripts),
    )


def with_superwords(recipe: Recipe, superwords: Superwords) -> Recipe:
    """Make the recipe split text into spans of words, in counting and in the tokenizer."""
    if recipe.base and not recipe.byte_level:
        raise recipe.config.error(
            ("superwords",),
            f"superwords replaces a byte-level split, and {recipe.base.origin} works on "
            "characters. Remove superwords, or extend a byte-level base.",
        )
    words = recipe.pre_tokenizer
    last = flatten(words)[-1] if words else {}
    ends_in_bytes = last.get("type") == "ByteLevel" and not last["add_prefix_space"]
    if not (words and ends_in_bytes) or recipe.prefix or recipe.suffix:
        raise recipe.config.error(
            ("superwords",),
            "superwords needs a byte-level split that adds no space, and no prefix or suffix. "
            "Use a byte-level preset, or `split`.",
        )
    least = len(recipe.base.ids) if recipe.base else len(ALPHABET) + len(recipe.tokens)
    if superwords.after < least:
        counted = "base's" if recipe.base else "bytes and the special and added"
        raise recipe.config.error(
            ("superwords", "after"),
            f"`after` is a vocabulary size, which counts the {counted} tokens. "
            f"Make it at least {least}.",
        )
    if recipe.sizes and superwords.after >= recipe.sizes[0]:
        message = f"No tokens are left for superwords. Make `after` less than {recipe.sizes[0]}."
        raise recipe.config.error(("superwords", "after"), message)
    try:
        spanning = _spanning_split(words, superwords.span, extends=recipe.base is not None)
    except ConfigError as error:
        raise recipe.config.error(("superwords", "span"), str(error)) from None
    return replace(
        recipe,
        pre_tokenizer=complete("pre_tokenizer", spanning),
        superwords=options.Superwords(words, superwords.after, superwords.max_words),
    )


def _spanning_split(words: Spec, span: AnySplit, extends: bool) -> Spec | list[Spec]:
    if span == "letters":
        return spans.by_letters(words)
    if span != "lines":
        return spans.by_pattern(words, byte_level_split(patterns_of(span, ["lines", "letters"])))
    if split_name(words) in ("gpt2", "gpt2-marks"):
        return byte_level_split(spans.GPT2_LINES if extends else LINE_PATTERNS[3])
    return spans.by_lines(words)


def with_parity(recipe: Recipe, parity: Parity) -> Recipe:
    """Add `parity` to the recipe, and refuse a group that is named by its path."""
    paths = {source.path for source in recipe.config.corpus if source.path and not source.name}
    for key, names in (("ratios", parity.ratios), ("groups", parity.groups)):
        for path in sorted(paths.intersection(names or ())):
            raise recipe.config.error(
                ("parity", key, path),
                f"The names in `{key}` go into the manifest, which holds no paths. Give the source "
                f"{path} a `name`, and use that.",
            )
    for name in parity.ratios or () if parity.groups is not None else ():
        if name not in (parity.groups or ()):
            message = f"{name!r} takes no turns, so its ratio has no use. Add it to `groups`."
            raise recipe.config.error(("parity", "ratios", name), message)
    chosen = options.Parity(parity.ratios or {}, parity.after, parity.max_share)
    return replace(recipe, parity=chosen)


def keeping_marks(pre_tokenizer: Spec | None) -> Spec | None:
    """A byte-level split with combining marks kept in words, or None if it is not one we know.

    Only a step that is a preset's split changes. Others, such as SmolLM2's `Digits`, stay.
    """
    if own := split_name(pre_tokenizer):
        if own not in _WITH_MARKS:
            return pre_tokenizer
        if find("ByteLevel", pre_tokenizer):
            return complete("pre_tokenizer", byte_level_split(_WITH_MARKS[own]))
    steps, to_bytes = flatten(pre_tokenizer), find("ByteLevel", pre_tokenizer)
    names = [split_name(step) if step["type"] in ("Split", "ByteLevel") else None for step in steps]
    if not to_bytes or to_bytes["add_prefix_space"] or not any(names):
        return None
    if _WITH_MARKS.keys().isdisjoint(names):
        return pre_tokenizer
    marked = []
    for step, name in zip(steps, names, strict=True):
        if name in _WITH_MARKS:
            marked.append(byte_level_split(_WITH_MARKS[name])["pretokenizers"][0])
        if step is to_bytes:
            marked.append(step | {"use_regex": False})
        elif name not in _WITH_MARKS:
            marked.append(step)
    return complete("pre_tokenizer", marked)


def _with_special_tokens(recipe: Recipe, extend: Extend, base: TokenizerFile) -> GivenTokens:
    if len(extend.special_tokens) > extend.add:
        message = f"`add` counts special_tokens too. Make it at least {len(extend.special_tokens)}."
        raise recipe.config.error(("extend", "add"), message)
    new: dict[str, AddedToken] = {}
    for number, token in enumerate(extend.special_tokens):
        key, content = ("extend", "special_tokens", number), token.content
        if content in base.ids:
            message = f"The base already has {content!r}, with id {base.ids[content]}."
            raise recipe.config.error(key, f"{message} Remove it, or choose another spelling.")
        if content in new:
            raise recipe.config.error(key, f"{content!r} is listed twice. Keep one.")
        new[content] = AddedToken(**token.with_defaults())
    return replace(recipe.given_tokens, tokens=(*recipe.given_tokens.tokens, *new.values()))


def _resplit(recipe: Recipe, split: AnySplit) -> Spec | None:
    """The pre-tokenizer that `extend.split` asks for."""

    def refusal(message: str) -> ConfigError:
        return recipe.config.error(("extend", "split"), message)

    to_bytes = find("ByteLevel", recipe.pre_tokenizer)
    if not to_bytes or to_bytes["add_prefix_space"]:
        raise refusal("Only a byte-level base that adds no space can take a new split. Remove it.")
    if split == KEEP_MARKS:
        if marked := keeping_marks(recipe.pre_tokenizer):
            return marked
        raise refusal(
            "No step of the base's split is a preset's, so write the new pattern in full."
        )
    try:
        return pre_tokenizer_of(split, [KEEP_MARKS])
    except ConfigError as error:
        raise refusal(str(error)) from None
