"""Selection and mixing as docs/guides/mixtures.md tells them, over lists, one document at a time.

A source is a dictionary of its options, with its (group, text) pairs under `documents`.
"""

from collections import Counter
from fractions import Fraction

import xxhash


def exact(number):
    return Fraction(str(number))


def place(text, half):
    """Where a document falls in [0, 1), by the high (0) or low (1) half of its hash."""
    return Fraction(divmod(xxhash.xxh3_128_intdigest(text.encode()), 2**64)[half], 2**64)


def size_of(documents):
    return sum(len(text.encode()) for _, text in documents)


def select(sources, deduplicate=False, holdout=0):
    """The sources with only the documents to train on, and all the documents held out."""
    seen, selected, held_out = set(), [], []
    for source in sources:
        kept = []
        for group, text in sorted(source["documents"]):
            if deduplicate and text in seen:
                continue
            seen.add(text)
            if place(text, 0) < exact(holdout):
                held_out.append((group, text))
            elif place(text, 1) < exact(source.get("sample", 1)):
                kept.append((group, text))
        kept.sort(key=lambda document: place(document[1], 1))
        while size_of(kept) > source.get("max_bytes", float("inf")):
            last = kept[-1][1]
            kept = [document for document in kept if document[1] != last]
        selected.append(source | {"documents": kept})
    return selected, held_out


def even_out(sizes, balance):
    """The bytes that each group counts for."""
    total = sum(sizes.values())
    if "temperature" in balance:
        roots = {g: Fraction(float(n) ** (1 / balance["temperature"])) for g, n in sizes.items()}
        return {group: total * root / sum(roots.values()) for group, root in roots.items()}
    # Raise one level for all, and stop each group where it reaches its cap.
    caps = {group: exact(balance["max_repeats"]) * size for group, size in sizes.items()}
    full = {}
    while len(full) < len(caps):
        level = Fraction(balance.get("budget", total) - sum(full.values()), len(caps) - len(full))
        reached = {group: cap for group, cap in caps.items() if cap <= level}
        if reached.keys() == full.keys():
            return dict.fromkeys(caps, level) | full
        full = reached
    return full


def weights(sources, balance=None):
    """By (source number, group), rounded to multiples of 2**-16."""
    sizes, given = Counter(), {}
    for number, source in enumerate(sources):
        for group, text in source["documents"]:
            weight = source.get("weight", 1)
            given[number, group] = exact(weight.get(group, 1) if type(weight) is dict else weight)
            sizes[number, group] += len(text.encode())
    counted = {part: Fraction(size) for part, size in sizes.items() if given[part]}

    for number, source in enumerate(sources):
        if "balance" in source:
            own = {part: size for part, size in counted.items() if part[0] == number}
            counted |= even_out(own, source["balance"])
    if balance:
        names = {part: part[1] or sources[part[0]]["name"] for part in counted}
        pooled = Counter()
        for part, size in counted.items():
            pooled[names[part]] += size
        evened = even_out(pooled, balance)
        counted = {
            part: n * evened[names[part]] / pooled[names[part]] for part, n in counted.items()
        }
    counted = {part: size * given[part] for part, size in counted.items()}

    totals = [sum(n for part, n in counted.items() if part[0] == s) for s in range(len(sources))]
    shares = [exact(source.get("share", 0)) for source in sources]
    unshared = sum(total for total, share in zip(totals, shares, strict=True) if not share)
    whole = unshared / (1 - sum(shares)) if unshared else sum(totals)
    for (number, group), size in counted.items():
        if shares[number]:
            counted[number, group] = size / totals[number] * shares[number] * whole

    steps = {part: max(1, round(size / sizes[part] * 2**16)) for part, size in counted.items()}
    return {part: Fraction(steps.get(part, 0), 2**16) for part in sizes}


def word_counts(sources, balance=None, min_word_count=1):
    """The weighted count of each word between white space."""
    weight_of, counts = weights(sources, balance), Counter()
    for number, source in enumerate(sources):
        for group, text in source["documents"]:
            for word in text.split():
                counts[word] += weight_of[number, group]
    least = min_word_count if min_word_count > 1 else 0
    return {word: count for word, count in counts.items() if count and count >= least}
