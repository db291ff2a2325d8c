"""Which id each token of a newly trained vocabulary gets, and how new ids relate to old."""

import json
from functools import cached_property
from itertools import count

from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.common.frozen import frozen_value
from isotok.config import Recipe
from isotok.config.given_tokens import GivenTokens
from isotok.errors import InputError, IsotokError
from isotok.models.options import Vocabulary
from isotok.progress import warn
from isotok.tokenizer_file import TokenizerFile

NEW_IDS = "new_ids.json"
_NEW_IDS_FORMAT = '"format": "isotok-new-ids", "format_version": 1'
_LIMIT_THE_TOKENS = ("min_frequency", "min_word_count", "min_documents", "max_token_length")


@frozen_value
class Numbering:
    """The ids of the given tokens, such as special ones, and of the learned tokens."""

    given: GivenTokens
    learned: Vocabulary
    base: TokenizerFile | None = None
    """The tokenizer that was extended. Its ids stay, and new ones follow its highest."""
    padding: int = 0
    """How many of the given tokens were added by `on_shortfall: pad`."""

    @cached_property
    def ids(self) -> dict[str, int]:
        """Every token, in id order."""
        if self.base:
            old = {token: id for id, token in self.base.tokens.items()}
            return old | dict(zip(self._after(self.base), count(self.base.size)))
        tokens = [token.content for token in self.given.before] + self.learned.tokens
        tokens += [token.content for token in self.given.after]
        ids = dict(zip(tokens, count()))
        if len(ids) < len(tokens):
            twice = next(token for id, token in enumerate(tokens) if ids[token] != id)
            raise IsotokError(f"The token {twice!r} came out twice. This is a fault in isotok.")
        return ids

    @property
    def pieces(self) -> list[tuple[str, float]]:
        """The vocabulary of a Unigram model: the token and the score of each id."""
        scores = dict(zip(self.learned.tokens, self.learned.scores or (), strict=True))
        if not self.base:
            return [(token, scores.get(token, 0.0)) for token in self.ids]
        # An id is a place in this list, so added tokens must be in it too. The lowest score leaves
        # the cost of an unknown character as it was.
        old = [(token, score) for token, score in self.base.model["vocab"]]
        lowest = min(score for _, score in old)
        rest = [*self.base.tokens.values(), *self._after(self.base)][len(old) :]
        return old + [(token, scores.get(token, lowest)) for token in rest]

    def _after(self, base: TokenizerFile) -> list[str]:
        """The tokens that follow those of the base: special, then learned, then padding."""
        given = [token.content for token in self.given if token.content not in base.ids]
        special = len(given) - self.padding
        return given[:special] + self.learned.tokens + given[special:]


def number_tokens(recipe: Recipe, learned: Vocabulary, size: int) -> Numbering:
    """Number the given and learned tokens. `on_shortfall` applies if they do not fill `size`."""
    given, taken = recipe.given_tokens, [*recipe.options().given_tokens, *learned.tokens]
    if len(taken) > size:
        raise IsotokError(f"{len(taken)} tokens came out for {size}. This is a fault in isotok.")
    if recipe.config.on_shortfall == "pad":
        padding = size - len(taken)
        return Numbering(given.with_slots("padding", padding, taken), learned, recipe.base, padding)
    if len(taken) < size:
        shortfall = f"The corpus fills only {len(taken)} of the {size} tokens."
        if recipe.config.on_shortfall == "error":
            raise InputError(
                f"{shortfall} {_shortfall_remedy(recipe, len(taken))} `on_shortfall: warn` accepts "
                "fewer tokens, and `on_shortfall: pad` fills the rest with unused ones.",
            )
        warn(shortfall)
    return Numbering(given, learned, recipe.base)


def _shortfall_remedy(recipe: Recipe, filled: int) -> str:
    limits = [key for key in _LIMIT_THE_TOKENS if key in recipe.config.given()]
    more = f"add text or relax {' or '.join(limits)}" if limits else "add text"
    fits = filled - len(recipe.base.ids) if recipe.base else filled
    if not fits or (recipe.superwords and filled <= recipe.superwords.after):
        return f"{more.capitalize()}."
    sizes = [*(size for size in recipe.sizes if size < filled), fits]
    key = "extend.add" if recipe.base else "vocab_size"
    return f"Set `{key}: {sizes if len(sizes) > 1 else fits}`, or {more}."


def new_ids(recipe: Recipe, base: TokenizerFile, numbering: Numbering) -> bytes:
    """The content of new_ids.json: for each new id, the old ids to start its embedding from."""
    merges = numbering.learned.merges or ()
    halves = {left + right.removeprefix(base.prefix): (left, right) for left, right in merges}
    learned = set(numbering.learned.tokens)
    old = {token: [id] for token, id in base.ids.items()}
    # A half may be no token, since `min_documents` keeps the halves only for BPE.
    for token in (*numbering.ids, *(half for pair in merges for half in pair)):
        if token not in old and token not in halves:
            body = token.removeprefix(base.prefix)
            stand_ins = _stand_ins(recipe, body) if token in learned and len(body) == 1 else []
            old[token] = [base.ids[stand_in] for stand_in in stand_ins if stand_in in base.ids]
    for token, (left, right) in halves.items():
        if token not in base.ids:
            old[token] = old[left] + old[right]
    rows = (f'"{id}": {json.dumps(old[t])}' for t, id in numbering.ids.items() if t not in base.ids)
    return ("{" + _NEW_IDS_FORMAT + ', "old_ids": {\n' + ",\n".join(rows) + "\n}}\n").encode()


def _stand_ins(recipe: Recipe, character: str) -> list[str]:
    """The tokens with which the base encoded a character that it lacked."""
    if recipe.byte_fallback:
        return [FALLBACK_TOKENS[byte] for byte in character.encode()]
    return [recipe.roles["unk"]] if "unk" in recipe.roles else []
