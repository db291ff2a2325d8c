"""Finds where a document can be cut for BPE with no pre-tokenizer, to which it is one word."""

import numpy as np

from isotok.text.steps import Gaps, Pieces, Step
from isotok.text.unicode import code_points
from isotok.tokenizer_file import TokenizerFile


class Seams(Step):
    """The model, seen as a last step that allows a cut wherever no token can span it.

    A merge's seam is the last character of its left token and the first of its right one. No token
    spans two known characters that are the seam of no merge.
    """

    def __init__(self, tokenizer: TokenizerFile) -> None:
        model = tokenizer.model
        self._known = code_points("".join(token for token in model["vocab"] if len(token) == 1))
        seams = {ord(left[-1]) << 32 | ord(right[0]) for left, right in model["merges"]}
        self._seams = np.fromiter(seams, np.int64)

    @staticmethod
    def apply_to(tokenizer: TokenizerFile) -> bool:
        """Whether the model is BPE on characters that treats the ends of a word like the rest."""
        sees_ends = tokenizer.prefix or tokenizer.suffix or tokenizer.model.get("ignore_merges")
        return tokenizer.format == "BPE" and not sees_ends and not tokenizer.pipeline.byte_level

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces

    def judge_cuts(self, gaps: Gaps) -> None:
        are_known = np.isin(gaps.before, self._known) & np.isin(gaps.after, self._known)
        is_seam = np.isin(gaps.before.astype(np.int64) << 32 | gaps.after, self._seams)
        gaps.split(are_known & ~is_seam)
