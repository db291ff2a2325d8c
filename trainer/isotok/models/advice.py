"""Warnings about a vocabulary that has been learned."""

from collections.abc import Iterator

from isotok.models.options import Groups, Options, Vocabulary

SENSIBLE_LENGTH = 256
"""The `max_token_length` that messages suggest. Published vocabularies seldom pass it."""

_ABSURD_LENGTH = 2000
_SAFE_MULTIPLE = 4
"""The last tokens should count at least this many times the sampling threshold.

One sampled word gives each of its pairs the threshold's count, and a few such words must not be
enough to make a token.
"""


def review(
    vocabulary: Vocabulary, options: Options, groups: Groups | None, unit: int
) -> Iterator[str]:
    """Warnings of an absurdly long token, and of a sample too small for the vocabulary."""
    longest = max(vocabulary.tokens, key=len, default="")
    if len(longest) > _ABSURD_LENGTH and options.max_token_length is None:
        yield (
            f"The longest token has {len(longest):,} characters and starts {longest[:20]!r}: a "
            f"long word repeats in the corpus. Set max_token_length: {SENSIBLE_LENGTH}."
        )
    thresholds: dict[str | None, int] = {None: options.threshold}
    thresholds.update(groups.thresholds if groups else {})
    for group, count in vocabulary.least_counts.items():
        threshold = thresholds.get(group, 1)
        if threshold > 1 and count < _SAFE_MULTIPLE * threshold:
            yield (
                f"max_distinct_words is too low for this vocab_size. Words{_of(group)} counted "
                f"fewer than {threshold / unit:,.10g} times were sampled, and the last tokens "
                f"count only {max(count, threshold) / unit:,.10g}, so chance chose some of them. "
                "Raise max_distinct_words."
            )
            return


def _of(group: str | None) -> str:
    return "" if group is None else f" of the group {group!r}"
