"""What `required_tokens` does to a recipe, and which of its texts are refused."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from isotok.common.strings import Strings
from isotok.config.recipe import Recipe
from isotok.errors import shown
from isotok.text import Pipeline
from isotok.text.steps import Pieces, run

MAX_REQUIRED_BYTES = 512


def with_required_tokens(recipe: Recipe) -> Recipe:
    """Add the word that the pipeline makes of each required text, such as `▁a` for `a`."""
    config, forbidden = recipe.config, recipe.forbidden
    pipeline = Pipeline(recipe.normalizer, recipe.pre_tokenizer, recipe.tokens)
    is_allowed = forbidden.rule() if forbidden else None
    required: set[bytes] = set()
    for number, entry in enumerate(config.required_tokens):
        texts = list(entry.texts())
        pieces = run(pipeline.steps(), Pieces.of(Strings.of(texts), aligned=True))
        words, bounds = list(pieces.texts), pieces.rows.searchsorted(np.arange(len(texts) + 1))
        for text, (start, stop) in zip(texts, pairwise(bounds.tolist()), strict=True):
            if (pieces.added[start:stop] >= 0).any():
                fault = "it holds a special or added token. Remove it from one of the two lists."
            elif stop - start != 1:
                fault = _why_not_one_word(words[start:stop], bool(entry.digits))
            elif is_allowed and not is_allowed(words[start]):
                fault = "forbidden_tokens forbids it. Remove it from one of the two lists."
            else:
                fault = _why_too_long(words[start], recipe)
            if fault:
                message = f"{shown(text)} cannot be one token: {fault}"
                raise config.error(("required_tokens", number), message)
        required.update(words)
    return replace(recipe, required=tuple(sorted(required)))


def _why_not_one_word(words: Sequence[bytes], is_number: bool) -> str:
    if not words:
        return "the pipeline drops it. Remove it, or choose a pipeline that keeps it."
    parts = ", ".join(shown(word.decode(errors="replace")) for word in words[:5])
    remedy = (
        "Allow longer groups, as with `split: {digits: 3}`, or require shorter ones."
        if is_number
        else "Require its parts, change the split, or list it in added_tokens."
    )
    return f"the split divides it into {parts}{' and more' if words[5:] else ''}. {remedy}"


def _why_too_long(word: bytes, recipe: Recipe) -> str:
    """The limit that the word exceeds and the remedy, or an empty string."""
    length = len(word if recipe.byte_level else word.decode())
    if length > (recipe.config.max_token_length or length):
        return f"it is longer than max_token_length. Raise that to {length}."
    if len(word) > MAX_REQUIRED_BYTES:
        return f"it is longer than {MAX_REQUIRED_BYTES} bytes. List it in added_tokens."
    most = recipe.model_settings.get("max_input_chars_per_word", 100)
    if recipe.format == "WordPiece" and length > most:
        return f"WordPiece knows no word of over {most} characters. List it in added_tokens."
    return ""
