"""`tokenizers` 0.23 as the oracle for text, and comparisons with it."""

import base64
import json
from collections import Counter
from dataclasses import asdict
from functools import cache
from itertools import pairwise

import numpy as np
from tokenizers import Tokenizer

from isotok import _core
from isotok.common.byte_level import spell
from isotok.common.strings import Strings
from isotok.text import Pipeline
from isotok.text.specs import complete


def loader(normalizer=None, pre_tokenizer=None, added=(), words=()):
    """A tokenizer that knows the given words, and calls any other `<?>`."""
    tokens = [token.content for token in added]
    vocab = {word: id for id, word in enumerate(dict.fromkeys([*tokens, "<?>", *words]))}
    document = {
        "version": "1.0",
        "added_tokens": [{"id": vocab[token.content], **asdict(token)} for token in added],
        "normalizer": complete("normalizer", normalizer),
        "pre_tokenizer": complete("pre_tokenizer", pre_tokenizer),
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "<?>"},
    }
    return Tokenizer.from_str(json.dumps(document))


@cache
def precompiled(rules="nmt_nfkc"):
    from sentencepiece import SentencePieceNormalizer
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model = ModelProto.FromString(SentencePieceNormalizer(rule_name=rules).serialized_model_proto())
    charsmap = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
    return {"type": "Precompiled", "precompiled_charsmap": charsmap}


def spans(pipeline, text, added=(), parse_special=True):
    """Each word or added token as the loader spells it, with its span in the text."""
    texts, indices, origins = pipeline.aligned(text, parse_special)
    bounds = pairwise((texts.offsets - texts.offsets[0]).tolist())
    show = spell if pipeline.byte_level else bytes.decode
    return [
        (added[index].content if index >= 0 else show(word), (origins[begin], origins[end - 1] + 1))
        for word, index, (begin, end) in zip(texts, indices, bounds, strict=True)
    ]


def assert_agrees(texts, normalizer=None, pre_tokenizer=None, added=(), parse_special=True):
    """The same words and tokens as the loader finds, with the same offsets."""
    pipeline = Pipeline(normalizer, pre_tokenizer, added)
    found = [spans(pipeline, text, added, parse_special) for text in texts]
    words = (word for row in found for word, _ in row)
    oracle = loader(normalizer, pre_tokenizer, added, words)
    oracle.encode_special_tokens = not parse_special
    spellings = {id: token.content for id, token in oracle.get_added_tokens_decoder().items()}
    for text, ours in zip(texts, found, strict=True):
        theirs = oracle.encode(text)
        tokens = [spellings.get(id, t) for id, t in zip(theirs.ids, theirs.tokens, strict=True)]
        assert [word for word, _ in ours] == tokens, ascii(text)
        assert [span for _, span in ours] == _offsets(theirs, added), ascii(text)


def _offsets(encoding, added):
    """The loader lets a token that strips to its right overlap a token made of white space."""
    offsets = encoding.offsets
    for at, (this, following) in enumerate(pairwise(encoding.ids)):
        if max(this, following) < len(added) and added[this].rstrip:
            overlap = len(encoding.tokens[at]) - len(added[this].content)
            if overlap and added[following].content[0].isspace():
                offsets[at] = (offsets[at][0], min(offsets[at][1], offsets[at + 1][0]))
    return offsets


def scanned(scanner, texts):
    """The words of each text."""
    bounds, rows = _core.locate_words(scanner, texts, np.zeros(len(texts), np.bool_))
    content, words = texts.content.tobytes(), [[] for _ in range(len(texts))]
    for (begin, end), row in zip(bounds.reshape(-1, 2).tolist(), rows.tolist(), strict=True):
        words[row].append(content[begin:end])
    return words


def in_bulk(pipeline, texts, continues=False, parse_special=True):
    """What the encoder is given for each text: words as bytes, and added tokens by index."""
    segments = pipeline.segments(Strings.of(texts), continues, parse_special)
    parts = [[word] for word in segments.texts]
    if segments.scanner:
        parts = scanned(segments.scanner, segments.texts)
    parts = [[i] if i >= 0 else part for i, part in zip(segments.added, parts, strict=True)]
    return [[item for part in parts[a:b] for item in part] for a, b in pairwise(segments.first)]


def counted(pipeline, texts):
    counter = pipeline.counter()
    counter.add(Strings.of(texts))
    return Counter(counter.drain(1)[0].to_dict())


def assert_paths_agree(pipeline, texts):
    """Encoding and counting see the words of the `regex` path."""
    general = [pipeline.words(text) for text in texts]
    assert [[w for w in row if isinstance(w, bytes)] for row in in_bulk(pipeline, texts)] == general
    assert counted(pipeline, texts) == Counter(word for row in general for word in row)


def cuts(pipeline, raw):
    found, at = [], 0
    while at := pipeline.find_cut(raw, at + 1, len(raw)):
        found.append(at)
    return found


def assert_cuts_are_safe(pipeline, texts):
    """Cut the texts at every point that the pipeline offers, one at a time. Returns how many."""
    raw = b"\xff".join(text.encode() for text in texts)
    number = 0
    for cut in cuts(pipeline, raw):
        left, right = raw[:cut].rpartition(b"\xff")[2], raw[cut:].partition(b"\xff")[0]
        whole, before = in_bulk(pipeline, [left + right, left])
        [after] = in_bulk(pipeline, [right], continues=True)
        assert before + after == whole, (left.decode(), right.decode())
        number += 1
    return number
