"""Warnings for a recipe whose tokenizer would not decode to the normalized text."""

import re
import string
from collections.abc import Iterator

from isotok.common.byte_level import unspell
from isotok.config.recipe import Recipe
from isotok.errors import shown
from isotok.text import Pipeline
from isotok.text.decoders.default import drops_separators, space_mark
from isotok.text.specs import find, flatten

_PROBE = f"{string.ascii_letters} {string.digits} {string.punctuation} éяक中😀"


def round_trip_warnings(recipe: Recipe) -> Iterator[str]:
    """A warning for each way in which encoding and decoding would change the text."""
    if recipe.base is None:  # `extend` cannot change its base's pipeline.
        yield from _lost_in_encoding(recipe)
        yield from _left_by_the_decoder(recipe)
    yield from _misread_tokens(recipe)


def _lost_in_encoding(recipe: Recipe) -> Iterator[str]:
    has_every_character = recipe.byte_level or recipe.byte_fallback
    dropped = _dropped_characters(recipe)
    if visible := dropped.replace(" ", ""):
        yield (
            f"The pre_tokenizer drops characters such as {shown(visible[:10])}, so decoding cannot "
            "give them back. To keep them, use Split with `behavior: Isolated`."
        )
    if " " in dropped and not _marks_words(recipe):
        effect = "join words" if recipe.decoder else "put spaces between tokens, even inside a word"
        warning = (
            f"The pre_tokenizer drops white space and no token marks where words end, so decoding "
            f"will {effect}. Use one that keeps it, such as Metaspace, ByteLevel or Split."
        )
        if not has_every_character and recipe.format in ("BPE", "Unigram"):
            warning += (
                " Characters that the corpus lacks are lost too, unless you set byte_fallback."
            )
        yield warning
    if not has_every_character and "unk" not in recipe.roles:
        yield (
            "There is no unknown token, so characters outside the alphabet will silently vanish "
            "from encoded and decoded text. Add '<unk>' to special_tokens, or set byte_fallback."
        )


def _dropped_characters(recipe: Recipe) -> str:
    """The characters of a probe text that the normalizer keeps and the pre-tokenizer does not."""
    if not any(map(drops_separators, flatten(recipe.pre_tokenizer))):
        return ""
    before, after = (
        set(Pipeline(recipe.normalizer, split).aligned(_PROBE).origins.tolist())
        for split in (None, recipe.pre_tokenizer)
    )
    return "".join(_PROBE[index] for index in sorted(before - after))


def _marks_words(recipe: Recipe) -> bool:
    """Whether decoding can put a space back between words."""
    if recipe.format == "WordLevel" and not recipe.decoder:
        return True
    if to_bytes := find("ByteLevel", recipe.pre_tokenizer):
        return bool(to_bytes["add_prefix_space"] or recipe.suffix)
    metaspace = find("Metaspace", recipe.pre_tokenizer)
    return bool(
        metaspace["prepend_scheme"] == "always" if metaspace else recipe.prefix or recipe.suffix
    )


def _left_by_the_decoder(recipe: Recipe) -> Iterator[str]:
    """A warning if a decoder that the config names, or takes from `like`, lacks a step."""
    mark = space_mark(recipe.normalizer, recipe.pre_tokenizer)
    keeps_spaces = not any(map(drops_separators, flatten(recipe.pre_tokenizer)))
    present = {part["type"] for part in flatten(recipe.decoder)}
    for is_needed, decoders, effect in (
        (recipe.byte_level, {"ByteLevel"}, "the characters that stand for bytes"),
        (recipe.byte_fallback, {"ByteFallback"}, "fallback tokens such as <0xE9>"),
        (mark, {"Metaspace", "Replace"}, f"{mark} in place of spaces"),
        (recipe.prefix, {"WordPiece", "Replace"}, f"the prefix {recipe.prefix!r}"),
        (recipe.suffix, {"BPEDecoder", "Replace"}, f"the suffix {recipe.suffix!r}"),
        (keeps_spaces, present, "an extra space after each token"),
    ):
        if is_needed and not decoders & present:
            remedy = "Remove `decoder` to get one that fits"
            if "decoder" not in recipe.config.model_fields_set:
                remedy = f"Give a `decoder` that has {min(decoders, default='Fuse')}"
            yield f"Decoded text will hold {effect}. {remedy}."
            return


def _misread_tokens(recipe: Recipe) -> Iterator[str]:
    """Warnings for special and added tokens that the decoder would rewrite, like learned ones."""
    mark = recipe.fallback_space_mark
    for token in recipe.tokens:
        text = token.content
        if find("ByteLevel", recipe.decoder) and unspell(text) not in (None, text.encode()):
            reason = "its characters also stand for bytes"
        elif mark and mark in text:
            reason = f"{mark} stands for a space"
        elif recipe.byte_fallback and re.fullmatch(r"<0x[0-9a-fA-F]{2}>", text):
            reason = "it is spelled like a fallback byte"
        else:
            continue
        yield f"The token {text!r} will not decode to itself, as {reason}. Choose another."
    if recipe.byte_level and recipe.format == "BPE" and (recipe.prefix or recipe.suffix):
        marker = recipe.prefix or recipe.suffix
        yield f"Text that holds {marker!r} may not decode to itself, as that also marks tokens."
