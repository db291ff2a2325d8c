"""Finds BPE pieces of one score that a list of merges cannot order as SentencePiece does.

Among merges of one score, SentencePiece applies the leftmost in the text, and `tokenizer.json` the
first in its list. The results differ only where two merges want the same symbol.
"""

from collections import defaultdict
from collections.abc import Mapping

Merge = tuple[str, str]


def find_rivals(merges: list[Merge], scores: Mapping[str, float]) -> tuple[str, str] | None:
    """Two pieces for which the order of `merges` may not give the leftmost, if there are any."""
    by_score: defaultdict[float, list[Merge]] = defaultdict(list)
    by_side: defaultdict[str, list[Merge]] = defaultdict(list)
    for merge in merges:
        by_score[scores["".join(merge)]].append(merge)
        for side in merge:
            by_side[side].append(merge)
    for score, tied in by_score.items():
        pieces = list(dict.fromkeys(map("".join, tied)))
        if len(pieces) == 1 or _are_all_runs(pieces, scores):
            continue
        following: dict[Merge, None] = {}  # The merges that a tied one sets off at once.
        for piece in pieces:
            for merge in by_side[piece]:
                if merge not in following and scores["".join(merge)] >= score:
                    following[merge] = None
                    pieces.append("".join(merge))
        if rivals := _sharing_a_symbol(tied, following):
            return rivals
    return None


def _are_all_runs(pieces: list[str], scores: Mapping[str, float]) -> bool:
    """Whether these are all the runs of one character, which both programs grow from the left."""
    character = pieces[0][0]
    runs = (character * size for size in range(2, max(map(len, pieces)) + 1))
    return set(pieces) == set(filter(scores.__contains__, runs))


def _sharing_a_symbol(tied: list[Merge], following: Mapping[Merge, None]) -> tuple[str, str] | None:
    """The pieces of merges (a, b) and (b, c), where the first is not sure to be applied first."""
    ranks = {merge: rank for rank, merge in enumerate([*tied, *following])}
    by_left: defaultdict[str, list[Merge]] = defaultdict(list)
    for merge in ranks:
        by_left[merge[0]].append(merge)
    for first in ranks:
        for second in by_left[first[1]]:
            is_ordered = ranks[first] < ranks[second] and second not in following
            if not is_ordered and "".join(first) != "".join(second):
                return "".join(first), "".join(second)
    return None
