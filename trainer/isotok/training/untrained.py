"""A recipe's tokenizer with nothing learned, on which a config is tried before any counting."""

from collections.abc import Iterable

from isotok.common.byte_level import ALPHABET, FALLBACK_TOKENS
from isotok.config import Recipe
from isotok.models.options import Vocabulary
from isotok.tokenizer_file import TokenizerFile
from isotok.training.building import assemble
from isotok.training.numbering import Numbering


def untrained(recipe: Recipe, alphabet: Iterable[str] | None = None) -> TokenizerFile:
    """A tokenizer with only the special and added tokens, and either the base's or an alphabet.

    The default alphabet is the 256 bytes, which is enough to load and export the pipeline.
    """
    if recipe.base:
        learned = Vocabulary([], recipe.base.model.get("merges"))
    else:
        if alphabet is None:
            alphabet = FALLBACK_TOKENS if recipe.byte_fallback else ALPHABET
        taken = {token.content for token in recipe.tokens}
        tokens = [token for token in alphabet if token not in taken]
        learned = Vocabulary(tokens, [], [-1.0] * len(tokens))
    return assemble(recipe, Numbering(recipe.given_tokens, learned, recipe.base))
