"""Checks the pipeline that is assumed for vocabulary files, which do not state their own.

A trainer learns only tokens that its pipeline can give. So tokens that the assumed pipeline never
gives show that it is the wrong one.
"""

from collections.abc import Iterable, Mapping
from itertools import product

from isotok.errors import InputError
from isotok.text import Pipeline
from isotok.tokenizer_file.token_graph import TokenGraph

_ACCEPT = "To load it as it is, pass allow_unreachable=True."
_STRAYS = 2
# Text around a token. Some tokens occur only inside a longer word, as 'l does in 'll.
_CONTEXTS = list(product(("", "a"), ("", "l", "e", "t")))


def require_few(graph: TokenGraph, ids: Iterable[int], fault: str, remedy: str) -> None:
    """Refuse if `ids` are more than the few unreachable tokens that published vocabularies have."""
    lost = sorted(ids)
    if len(lost) > max(10, len(graph.tokens) // 100):
        raise _refusal(graph, lost, fault, remedy)


def require_fitting(
    graph: TokenGraph, ids: list[int], origin: str, others: Mapping[str, Pipeline]
) -> None:
    """Refuse if the pipeline never gives many of `ids`, or if another gives most of those.

    `others` has the pipeline that each other value of an argument would give.
    """
    lost = _never_in_a_word(graph, ids, graph.file.pipeline)
    if len(lost) <= _STRAYS:
        return
    fault = f"{origin} was made with another normalizer or split: this one never gives"
    counts = {
        name: len(_never_in_a_word(graph, ids, other))
        for name, other in others.items()
        if len(_never_in_a_word(graph, lost, other)) < len(lost) / 2  # This is the quicker test.
    }
    fewest = min(counts.values(), default=len(lost))
    if fewest < len(lost) / 2:
        fitting = " or ".join(name for name, count in counts.items() if count == fewest)
        raise _refusal(graph, lost, fault, f"Pass the one that it was made with: {fitting} fits.")
    require_few(graph, lost, fault, "Name the one that it was made with, or load its folder.")


def _never_in_a_word(graph: TokenGraph, ids: list[int], pipeline: Pipeline) -> list[int]:
    words_of = pipeline.native_words

    def is_found(raw: bytes) -> bool:
        text = raw.decode(errors="replace")
        texts = (before + text + after for before, after in _CONTEXTS)
        # Part of a character cannot be tried alone.
        return "\ufffd" in text or any(raw in word for each in texts for word in words_of(each))

    return [id for id in ids if not is_found(graph.content(id))]


def _refusal(graph: TokenGraph, lost: list[int], fault: str, remedy: str) -> InputError:
    example = graph.tokens[lost[0]]
    return InputError(
        f"{fault} {len(lost):,} of the tokens, such as {example!r}. {remedy} {_ACCEPT}"
    )
