"""The metrics from their definitions, with `tokenizers` to encode and decode."""

import json
import math
import re
import unicodedata
from collections import Counter


def encode(loader, text):
    return loader.encode(text, add_special_tokens=False).ids


def uses(loader, texts):
    return Counter(id for text in texts for id in encode(loader, text))


def text_metrics(loader, texts):
    model = json.loads(loader.to_str())["model"]
    unknown = model.get("unk_id", loader.token_to_id(model.get("unk_token") or ""))
    counts = uses(loader, texts)
    as_bytes = [id for id in counts if re.fullmatch("<0x[0-9A-F]{2}>", loader.id_to_token(id))]
    fallback = sum(counts[id] for id in as_bytes) if model.get("byte_fallback") else 0
    whole = sum(loader.decode(encode(loader, text), False) == text for text in texts)
    size = sum(len(text.encode()) for text in texts)
    characters = sum(map(len, texts))
    words = sum(len(text.encode().split()) for text in texts)
    tokens = counts.total()
    return {
        "documents": len(texts),
        "bytes": size,
        "characters": characters,
        "words": words,
        "tokens": tokens,
        "bytes_per_token": size / tokens,
        "characters_per_token": characters / tokens,
        "fertility": tokens / words,
        "unknown_rate": counts[unknown] / tokens,
        "fallback_rate": fallback / tokens,
        "round_trip": whole / len(texts),
        "normalized_round_trip": sum(survives(loader, text) for text in texts) / len(texts),
    }


def survives(loader, text):
    """Whether a round trip changes the text no more than the normalizer does."""
    normalize = loader.normalizer.normalize_str if loader.normalizer else str
    decoded = loader.decode(encode(loader, text), False)
    return normalize(text) in (decoded, normalize(decoded))


def tokens_by_class(loader, texts):
    """Class each token by the characters of the text that its offsets cover."""
    counts = dict.fromkeys(("letters", "digits", "punctuation", "whitespace"), 0)
    for text in texts:
        for start, stop in loader.encode(text, add_special_tokens=False).offsets:
            categories = {unicodedata.category(c)[0] for c in text[start:stop]}
            if categories & {"L", "M"}:
                counts["letters"] += 1
            elif "N" in categories:
                counts["digits"] += 1
            else:
                counts["punctuation" if text[start:stop].strip() else "whitespace"] += 1
    return counts


def broken_line_ends(loader, texts):
    """The share of line ends up to which the text does not encode to a prefix of its ids."""
    broken = []
    for text in texts:
        ids = encode(loader, text)
        for end in re.finditer(r"(?<=\S)[\r\n]", text, re.ASCII):
            prompt = encode(loader, text[: end.start()])
            broken.append(prompt != ids[: len(prompt)])
    return sum(broken) / len(broken)


def gini(costs):
    differences = [abs(a - b) for a in costs for b in costs]
    return sum(differences) / len(differences) / (2 * sum(costs) / len(costs))


def renyi_efficiency(loader, texts, order=2.5):
    counts = uses(loader, texts)
    entropy = math.log2(sum((n / counts.total()) ** order for n in counts.values())) / (1 - order)
    return entropy / math.log2(loader.get_vocab_size())


def margin(parts, wholes, weights=None):
    """Half the 95% interval of sum(parts) / sum(wholes), from one residual for each document."""
    weights = weights or [1] * len(parts)
    parts, wholes = ([w * v for w, v in zip(weights, vs, strict=True)] for vs in (parts, wholes))
    ratio = sum(parts) / sum(wholes)
    documents = sum(wholes) ** 2 / sum(whole**2 for whole in wholes)
    if documents < 2:
        return None
    scatter = sum((part - ratio * whole) ** 2 for part, whole in zip(parts, wholes, strict=True))
    error = math.sqrt(scatter * documents / (documents - 1)) / sum(wholes)
    return student(documents - 1) * error


def student(freedom):
    """The 97.5th percentile of Student's t, by adding up its density."""
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    scale /= math.sqrt(freedom * math.pi)
    t, area, step = 0, 0, 0.001
    while area < 0.475:
        area += step * scale * (1 + (t + step / 2) ** 2 / freedom) ** (-(freedom + 1) / 2)
        t += step
    return t
