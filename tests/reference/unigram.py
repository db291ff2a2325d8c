"""Unigram training in plain floating point, from the definitions."""

import math
from collections import Counter, defaultdict


def substrings(words, max_length):
    """The count of each substring, leaving out those that are always followed by one character."""
    counts, followers = Counter(), defaultdict(set)
    for word, count in words.items():
        for start in range(len(word)):
            for stop in range(start + 2, min(start + max_length, len(word)) + 1):
                counts[word[start:stop]] += count
                followers[word[start:stop]].add(word[stop : stop + 1])
    return {
        piece: count
        for piece, count in counts.items()
        if len(piece) == max_length or len(followers[piece]) > 1 or "" in followers[piece]
    }


def log_sum(logs):
    top = max(logs)
    return top + math.log(sum(math.exp(value - top) for value in logs))


def expected_counts(words, probabilities):
    """Forward-backward on logarithms."""
    longest = max(map(len, probabilities))
    expected = dict.fromkeys(probabilities, 0.0)
    for word, count in words.items():
        edges = [
            (start, stop, math.log(probabilities[word[start:stop]]))
            for start in range(len(word))
            for stop in range(start + 1, min(start + longest, len(word)) + 1)
            if word[start:stop] in probabilities
        ]
        before, after = defaultdict(list, {0: [0.0]}), defaultdict(list, {len(word): [0.0]})
        for start, stop, score in edges:
            before[stop].append(log_sum(before[start]) + score)
        for start, stop, score in reversed(edges):
            after[start].append(log_sum(after[stop]) + score)
        for start, stop, score in edges:
            through = log_sum(before[start]) + score + log_sum(after[stop])
            expected[word[start:stop]] += count * math.exp(through - log_sum(after[0]))
    return expected


def cuts(text, pieces):
    """Every way to write the text as pieces, those that start with longer ones first."""
    if not text:
        yield []
    for stop in range(len(text), 0, -1):
        if text[:stop] in pieces:
            yield from ([text[:stop], *rest] for rest in cuts(text[stop:], pieces))


def best_split(piece, scores):
    others = (cut for cut in cuts(piece, scores) if len(cut) > 1)
    return max(others, key=lambda cut: sum(scores[part] for part in cut))


def probabilities_of(counts):
    least = 2**-14
    total = sum(counts.values()) + least * (len(counts) + 1)
    return {p: ((c * c / 2 if c < 1 else c - 0.5) + least) / total for p, c in counts.items()}


def scores_of(counts):
    return {
        p: round(math.log(share) * 4096) / 4096 for p, share in probabilities_of(counts).items()
    }


def train(words, learned, max_length=16):
    """The score of each piece."""
    alphabet = set("".join(words))
    seeds = {piece: count for piece, count in substrings(words, max_length).items() if count > 1}

    def refine(counts):
        return expected_counts(words, probabilities_of(counts))

    def prune(counts, size):
        scores = scores_of(counts)
        added = {p: counts[p] * (len(best_split(p, scores)) - 1) for p in counts if len(p) > 1}
        kept = sorted(added, key=lambda piece: (-added[piece], piece))[:size]
        return {piece: counts[piece] for piece in [*alphabet, *kept]}

    counts = refine(dict.fromkeys(alphabet, 0) | seeds)
    while True:
        in_use = sum(len(piece) > 1 and count >= 0.5 for piece, count in counts.items())
        size = min((len(counts) - len(alphabet)) * 3 // 4, in_use)
        if size <= learned:
            return scores_of(refine(refine(prune(counts, learned))))
        counts = refine(prune(counts, size))
