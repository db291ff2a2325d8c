"""Which id each token of a newly trained vocabulary gets."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

from isotok.config import Recipe
from isotok.config.given_tokens import GivenTokens
from isotok.errors import InputError, IsotokError
from isotok.models.options import Vocabulary
from isotok.progress import Progress
from isotok.tokenizer_file import TokenizerFile


@dataclass(frozen=True)
class Numbering:
    given: GivenTokens
    learned: Vocabulary
    base: TokenizerFile | None = None
    """The tokenizer that was extended. Its ids stay, and new ones follow its highest."""

    @cached_property
    def ids(self) -> dict[str, int]:
        """Every token, in id order."""
        if self.base:
            old = {token: id for id, token in self.base.tokens.items()}
            padding = [token.content for token in self.given if token.content not in old]
            return old | dict(zip(self.learned.tokens + padding, count(self.base.size)))
        tokens = [
            *(token.content for token in self.given.before),
            *self.learned.tokens,
            *(token.content for token in self.given.after),
        ]
        ids = dict(zip(tokens, range(len(tokens)), strict=True))
        if len(ids) < len(tokens):
            twice = next(token for id, token in enumerate(tokens) if ids[token] != id)
            raise IsotokError(f"The token {twice!r} came out twice. This is a fault in isotok.")
        return ids

    @property
    def scores(self) -> list[float]:
        learned = self.learned.scores or []
        return [0.0] * len(self.given.before) + learned + [0.0] * len(self.given.after)


def number_tokens(recipe: Recipe, learned: Vocabulary, size: int, progress: Progress) -> Numbering:
    """Put the given tokens around the learned ones, and apply `on_shortfall` if they are few."""
    given, taken = recipe.given_tokens, [*recipe.options().given_tokens, *learned.tokens]
    if len(taken) > size:
        raise IsotokError(f"{len(taken)} tokens came out for {size}. This is a fault in isotok.")
    if recipe.config.on_shortfall == "pad":
        given = given.with_slots("padding", size - len(taken), taken)
    elif len(taken) < size:
        key = "extend.add" if recipe.base else "vocab_size"
        message = (
            f"The corpus fills only {len(taken)} of the {size} tokens. Add text or lower {key}; "
            "`on_shortfall: pad` fills the rest with unused tokens."
        )
        if recipe.config.on_shortfall == "error":
            raise InputError(message)
        progress.warn(message)
    return Numbering(given, learned, recipe.base)
