"""Puts the template's special tokens around the ids of a text or of a pair."""

from collections.abc import Sequence
from functools import partial

from isotok.tokenizer.offsets import locate
from isotok.tokenizer.result import EncodingResult
from isotok.tokenizer_file import TokenizerFile

Ids = tuple[int, ...]


class Frame:
    """The template for one text or for a pair.

    For one text whose type ids are all 0, the encoder writes `before` and `after` around the ids,
    which saves a copy. For any other template they are empty, and `result` adds the tokens.
    """

    def __init__(self, tokenizer: TokenizerFile, texts: int, add_special: bool) -> None:
        template = tokenizer.template
        self.layout = tokenizer.layout(texts, add_special)
        self._locate = partial(locate, tokenizer, self.layout)
        self._is_simple = texts == 1 and not any(part.type_id for part in self.layout)
        is_around = self._is_simple and add_special
        self.before, self.after = (template.before, template.after) if is_around else ((), ())

    def count(self, lengths: Sequence[int]) -> int:
        """How many ids texts of these lengths have, with the template's."""
        return sum(len(ids) if text is None else lengths[text] for text, _, ids in self.layout)

    def result(
        self, texts: Sequence[str], encoded: Sequence[Ids], parse_special: bool
    ) -> EncodingResult:
        """`encoded` has the ids of each text, between `before` and `after`."""
        tokens = partial(self._locate, parse_special, *texts)
        if self._is_simple:
            return EncodingResult(encoded[0], tokens)
        ids: Ids = ()
        types = []
        for text, type_id, special in self.layout:
            run = special if text is None else encoded[text]
            ids += run
            types.append((type_id, len(run)))
        return EncodingResult(ids, tokens, tuple(types))
