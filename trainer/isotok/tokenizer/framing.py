"""A template, ready to be put around the ids of one text or of a pair."""

from collections.abc import Sequence
from functools import partial

from isotok.errors import InputError
from isotok.tokenizer.offsets import locate
from isotok.tokenizer.result import EncodingResult
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.parsing import faults_of
from isotok.tokenizer_file.templates import layout_of


class Frame:
    def __init__(self, tokenizer: TokenizerFile, texts: int, add_special: bool) -> None:
        self._tokenizer = tokenizer
        _ = tokenizer.template  # It refuses a `single` template that lacks the text.
        with faults_of(tokenizer.origin):
            self.layout = layout_of(tokenizer.document["post_processor"], texts, add_special)
            for id in (id for part in self.layout for id in part.ids):
                if id not in tokenizer.tokens:
                    raise InputError(f"the post_processor adds id {id}, which no token has.")
        self._has_types = any(part.type_id for part in self.layout)

    def count(self, lengths: Sequence[int]) -> int:
        return sum(len(ids) if text is None else lengths[text] for text, _, ids in self.layout)

    def result(
        self, texts: Sequence[str], encoded: Sequence[tuple[int, ...]], parse_special: bool
    ) -> EncodingResult:
        ids: tuple[int, ...] = ()
        types: tuple[tuple[int, int], ...] = ()
        for text, type_id, special in self.layout:
            run = special if text is None else encoded[text]
            ids += run
            if self._has_types:
                types += ((type_id, len(run)),)
        tokens = partial(locate, self._tokenizer, self.layout, parse_special, *texts)
        return EncodingResult(ids, tokens, types)
