"""Which id each token gets."""

from dataclasses import dataclass
from functools import cached_property

from isotok.config import Recipe
from isotok.config.block import Block
from isotok.errors import InputError, IsotokError
from isotok.models.options import Vocabulary
from isotok.progress import Progress


@dataclass(frozen=True)
class Layout:
    block: Block
    learned: Vocabulary

    @cached_property
    def ids(self) -> dict[str, int]:
        """Every token, in id order."""
        tokens = [
            *(token.content for token in self.block.before),
            *self.learned.tokens,
            *(token.content for token in self.block.after),
        ]
        ids = dict(zip(tokens, range(len(tokens)), strict=True))
        if len(ids) < len(tokens):
            twice = next(token for id, token in enumerate(tokens) if ids[token] != id)
            raise IsotokError(f"The token {twice!r} came out twice. This is a fault in isotok.")
        return ids

    @property
    def scores(self) -> list[float]:
        learned = self.learned.scores or []
        return [0.0] * len(self.block.before) + learned + [0.0] * len(self.block.after)


def lay_out(recipe: Recipe, learned: Vocabulary, size: int, progress: Progress) -> Layout:
    """Put the block round the learned tokens, and deal with any shortfall."""
    filled = len(recipe.tokens) + len(learned.tokens)
    if filled > size:
        raise IsotokError(f"{filled} tokens came out for {size}. This is a fault in isotok.")
    if filled == size:
        return Layout(recipe.block, learned)
    if recipe.config.on_shortfall == "pad":
        return Layout(recipe.block.with_slots("padding", size - filled, learned.tokens), learned)
    message = (
        f"The corpus fills only {filled} of the {size} tokens. Add text or lower vocab_size; "
        "`on_shortfall: pad` fills the rest with unused tokens."
    )
    if recipe.config.on_shortfall == "error":
        raise InputError(message)
    progress.warn(message)
    return Layout(recipe.block, learned)
