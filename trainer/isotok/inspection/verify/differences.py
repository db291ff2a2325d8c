"""Where two lists of ids first differ, and whether rounding of Unigram scores explains it."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from isotok.inspection.verify.samples import Sample
from isotok.tokenizer import EncodingResult, Tokenizer

_SHOWN_TOKENS = 5
_SHOWN_CHARACTERS = 24
# A float32 sum over a long document keeps about this much of a word's score.
ROUNDING = 0.01
TIE = 1e-9


def describe(
    sample: Sample, ours: EncodingResult, theirs: Sequence[int], tokenizer: Tokenizer, quote: bool
) -> str:
    """The place of the first difference. `quote` adds the text and the tokens there."""
    agreeing = takewhile(lambda ids: ids[0] == ids[1], zip(ours.ids, theirs, strict=False))
    place = sum(1 for _ in agreeing)
    offset = ours.tokens[place].offset if place < len(ours) else len(sample.text)
    where = f"differs in {sample.origin}, at token {place} of a text"
    if not quote:
        return f"{where}. --quote shows the text and both lists of tokens"

    def shown(ids: Sequence[int]) -> str:
        near = ids[place : place + _SHOWN_TOKENS]
        return "  ".join(f"{id} {tokenizer.get_token(id)!r}" for id in near) or "(nothing more)"

    return (
        f"{where}\n"
        f"after:  {sample.text[max(0, offset - _SHOWN_CHARACTERS) : offset]!r}\n"
        f"text:   {sample.text[offset : offset + _SHOWN_CHARACTERS]!r}\n"
        f"isotok: {shown(ours.ids)}\n"
        f"it:     {shown(theirs)}"
    )


def is_tie(
    ours: Sequence[int], theirs: Sequence[int], tokenizer: Tokenizer, within: float = ROUNDING
) -> bool:
    """Whether these are Unigram splits of one text whose scores are close wherever they differ."""
    vocab = tokenizer.parsed.model["vocab"]
    if tokenizer.parsed.format != "Unigram" or max(*ours, *theirs, 0) >= len(vocab):
        return False

    def running(ids: Sequence[int]) -> Iterator[tuple[int, float]]:
        length, score = 0, 0.0
        for id in ids:
            length, score = length + len(vocab[id][0]), score + vocab[id][1]
            yield length, score

    if "".join(vocab[id][0] for id in ours) != "".join(vocab[id][0] for id in theirs):
        return False
    our_scores, drift = dict(running(ours)), 0.0
    for length, score in running(theirs):
        if length in our_scores:
            before, drift = drift, score - our_scores[length]
            if abs(drift - before) > within:
                return False
    return True
