"""The texts on which `verify` compares the inference libraries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from isotok import corpus
from isotok.config.sources import Source
from isotok.corpus.sampling import EvenSample
from isotok.errors import InputError
from isotok.tokenizer import Tokenizer

_PLACES = 200
"""About how many places in the data are read, so that no one language or file stands for all."""
_SMALLEST_SHARD = 64 << 10
_LONGEST_TEXT = 20_000
_TOKENS_PER_TEXT = 2000

_BUILT_IN = (
    "The committee's report, due on 3 March 2031, wasn't ready: 1,204 pages cost $98765.43!",
    "def mean(values):\n    total = sum(values)  # may be 0\n\n\treturn total / len(values)\r\n",
    '<a href="https://example.org/a_b?q=1&r=%20">{"key": [1.5e-7, null]}</a>',
    "Größere Straßen führen über die Brücke. L'été dernier, à Noël, ça coûtait 12 €.",
    "Việt Nam có nhiều sông. İstanbul'da yağmur yağıyor. Zażółć gęślą jaźń.",
    "Вчера шёл сильный дождь. Η ΟΔΟΣ είναι κλειστή.",
    "ذَهَبَ الولد إلى المدرسة. הילד הלך לבית הספר.",
    "यह किताब बहुत अच्छी है। இது ஒரு நல்ல புத்தகம். หนังสือเล่มนี้ดีมาก",
    "今天天气很好，我们去公园。東京タワーへ行きました。오늘은 날씨가 좋습니다.",
    "e\u0301 é ﬁ ½ ＡＢ ｶﾞ 👩\u200d💻 🇧🇷 𠮷",
    "  two  spaces,\u00a0a hard one, and more at the end   ",
    "\n\nI'LL say it's\n \n...... ====== 0000000\n",
)


class Sample(NamedTuple):
    text: str
    origin: str


def built_in_samples(tokenizer: Tokenizer) -> list[Sample]:
    """Text in many scripts, and some of the tokenizer's added tokens within text."""
    added = [token.content for token in tokenizer.parsed.added]
    around = [f"one{token}two {token} three" for token in dict.fromkeys(added[:8] + added[-8:])]
    return [Sample(text, "the built-in texts") for text in (*_BUILT_IN, *around)]


def added_token_samples(tokenizer: Tokenizer) -> Iterator[Sample]:
    """A few texts that hold every added token. Special tokens have texts of their own."""
    for is_special in (True, False):
        tokens = [token.content for token in tokenizer.parsed.added if token.special == is_special]
        for start in range(0, len(tokens), _TOKENS_PER_TEXT):
            text = "a".join(["", *tokens[start : start + _TOKENS_PER_TEXT], ""])
            yield Sample(text, "the added tokens")


def read_samples(sources: Sequence[Source], max_bytes: int, tokenizer: Tokenizer) -> list[Sample]:
    """About `max_bytes` of text, from places spread evenly over the data."""
    planned = corpus.plan(sources)
    shards = planned.shards(max((planned.size or 0) // _PLACES, _SMALLEST_SHARD))
    ranges = [replace(shard, ranges=(one,)) for shard in shards for one in shard.ranges]
    picked = EvenSample[corpus.Shard](max(1, len(ranges) // _PLACES))
    for place in ranges:
        picked.add(place)
    places = picked.items()
    samples = []
    # What a small file leaves of its share goes to the larger ones.
    places.sort(key=lambda place: place.ranges[0].stop - place.ranges[0].start)
    for done, place in enumerate(places):
        leave = max_bytes - max_bytes // (len(places) - done)
        for text in _texts(place, tokenizer) if max_bytes > leave else ():
            text = text.encode()[: max_bytes - leave].decode(errors="ignore")
            samples.append(Sample(text, place.ranges[0].file.path))
            max_bytes -= max(1, len(text.encode()))
            if max_bytes <= leave:
                break
    if not samples:
        names = ", ".join(source.label for source in sources)
        raise InputError(f"{names} holds no text. Give other data, or none for built-in texts.")
    return samples


def _texts(place: corpus.Shard, tokenizer: Tokenizer) -> Iterator[str]:
    for batch in corpus.read(place, tokenizer.pipeline, corpus.ReadReport()):
        for document in map(bytes.decode, batch.documents):
            for start in range(0, len(document), _LONGEST_TEXT):
                yield document[start : start + _LONGEST_TEXT]
