"""Configs beyond the golden ones. Their paths are relative to the folder of `write_inputs`."""

import csv
import gzip
import json
import random
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.helpers import corpora

RECORDS = corpora.records(120, seed=7)
RECORDS += RECORDS[:30]
DOCS, TEXT = "data/docs.jsonl", "data/lines.txt"
GROUPED = {"path": DOCS, "group_by": "lang"}
PARALLEL = [{"path": "data/parallel.jsonl", "group_by": "lang"}]
BASES = ("gpt2", "llama3", "llama2", "t5", "bert")
"""The presets of the tokenizers in bases/, which the release trains."""
RANDOM_CONFIGS = 60


def write_inputs():
    corpora.write_jsonl(DOCS, RECORDS)
    corpora.write_jsonl("data/parallel.jsonl", corpora.records(30, seed=8))
    corpora.write_jsonl("data/nested.jsonl", ({"page": {"body": r["text"]}} for r in RECORDS))
    text = "\n".join(corpora.documents(60, seed=9))
    Path(TEXT).write_bytes(text.encode())
    Path("data/utf16.txt").write_bytes(text.encode("utf-16"))
    Path("data/cp1252.txt").write_bytes(text.encode("cp1252", "ignore"))
    Path("data/bad.txt").write_bytes(text.encode().replace(b"st", b"\xff"))
    Path("data/bad.jsonl").write_bytes(Path(DOCS).read_bytes() + b'{"text": \n{"other": 1}\n')
    Path("data/docs.jsonl.gz").write_bytes(gzip.compress(Path(DOCS).read_bytes()))
    Path("data/docs.json").write_text(json.dumps(RECORDS))
    Path("data/plain.tsv").write_text("id\ttext\n" + '1\t"an open quote\n2\tand more "text"\n')
    Path("data/chat.jinja").write_text("{% for m in messages %}{{ m.content }}{% endfor %}\n")
    with open("data/docs.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([RECORDS[0], *(r.values() for r in RECORDS)])
    table = pa.Table.from_pylist(RECORDS)
    pq.write_table(table, "data/docs.parquet", row_group_size=40)
    with pa.ipc.new_file("data/docs.arrow", table.schema) as writer:
        writer.write_table(table)


def complete(keys):
    """Add the keys that a config may leave out here."""
    size = {} if "extend" in keys else {"vocab_size": 900}
    run = {"executor": "local", "workers": 2} | keys.get("run", {})
    return {"corpus": DOCS} | size | keys | {"run": run}


def _source(path, **options):
    return {"corpus": [{"path": path, **options}]}


def _extend(base, **options):
    return {"extend": {"base": f"bases/{base}", "add": 150, **options}}


def _step(kind, **options):
    return {"type": kind, **options}


_BYTES = _step("ByteLevel", add_prefix_space=False, use_regex=False)
_UNKNOWN = {"special_tokens": ["<unk>"], "roles": {"unk": "<unk>"}}
_TWO_SOURCES = [GROUPED, {"path": TEXT, "unit": "line"}]

CHOSEN = {
    "lines": _source(TEXT, unit="line", newlines="lf", format="text", name="lines"),
    "paragraphs": _source(TEXT, unit="paragraph"),
    "utf-16": _source("data/utf16.txt"),
    "cp1252": _source("data/cp1252.txt", encoding="cp1252"),
    "replace": _source("data/bad.txt", on_error="replace"),
    "skip": _source("data/bad.jsonl", on_error="skip"),
    "nested": _source("data/nested.jsonl", field="page.body"),
    "csv": _source("data/docs.csv", delimiter=";", group_by="lang", weight={"de": 3}),
    "tsv": _source("data/plain.tsv", quoting=False),
    "containers": {"corpus": [f"data/docs.{e}" for e in ("jsonl.gz", "json", "parquet", "arrow")]},
    "weights": {"corpus": [{"path": DOCS, "weight": 0.37}, {"path": TEXT, "weight": 2.5}]},
    "shares": {"corpus": [{"path": DOCS, "share": 0.2}, {"path": TEXT, "share": 0.8}]},
    "temperature": {"corpus": _TWO_SOURCES, "balance": {"temperature": 3.3}},
    "unimax": {"corpus": _TWO_SOURCES, "balance": {"max_repeats": 2, "budget": "60KB"}},
    "max-bytes": _source(DOCS, max_bytes="20KB", sample=0.8) | {"deduplicate": True},
    "holdout": {"holdout": 0.2, "deduplicate": True},
    "copies-across-sources": {
        "corpus": [{"path": "data/docs.json", "sample": 0.5, "weight": 4}, DOCS],
        "deduplicate": True,
        "run": {"shard_size": "8KB", "memory": "2GB"},
    },
    "sizes": {"vocab_size": [400, 700, 1000], "export": "vocab"},
    "sizes-unigram": {"preset": "t5", "vocab_size": [600, 800], "sentinels": 5},
    "sizes-wordpiece": {"model": "wordpiece", "vocab_size": [700, 900]},
    "sizes-superwords": {"vocab_size": [700, 900], "superwords": {"after": 600, "max_words": 2}},
    "pad": {"vocab_size": 3000, "min_frequency": 9, "on_shortfall": "pad"},
    "shortfall": {"preset": "words", "vocab_size": 9000, "min_frequency": 2},
    "no-shortfall": {"on_shortfall": "error"},
    "rare-words": {"min_word_count": 3, "max_token_length": 5},
    "alphabet": {"preset": "bert-cased", "limit_alphabet": 90, "initial_alphabet": ["ÿ€", "#"]},
    "prefix": {"pre_tokenizer": _step("Whitespace"), "continuing_subword_prefix": "@@"},
    "unigram-bytes": {"preset": "gpt2", "model": "unigram", "max_token_length": 6},
    "roles": {
        "special_tokens": [f"<{name}>" for name in "beupcsm"],
        "roles": {r: f"<{r[0]}>" for r in ("bos", "eos", "unk", "pad", "cls", "sep", "mask")},
        "post_processor": _step("TemplateProcessing", single="<b> $A <e>", pair="$A <s> $B:1"),
        "special_position": "last",
        "added_tokens": [{"content": "get", "single_word": True, "rstrip": True}],
        "chat_template": "data/chat.jinja",
    },
    "custom": {
        "model": "bpe",
        "normalizer": [_step("NFD"), _step("StripAccents"), _step("Strip")],
        "pre_tokenizer": [_step("Metaspace"), _step("Punctuation"), _step("Digits")],
        "decoder": _step("Metaspace"),
        **_UNKNOWN,
    },
    "scripts": {"pre_tokenizer": [_step("UnicodeScripts"), _step("WhitespaceSplit")], **_UNKNOWN},
    "lookahead": {
        "pre_tokenizer": [
            _step("Split", pattern={"Regex": r"\p{L}+(?=\s)|\d"}, behavior="MergedWithNext"),
            _BYTES,
        ]
    },
    "exports-bytes": {"preset": "llama3", "export": ["tiktoken", "gguf", "vocab"]},
    "exports-pieces": {"preset": "llama2", "export": ["sentencepiece", "gguf"]},
    "exports-unigram": {"preset": "t5", "export": "sentencepiece"},
    "exports-wordpiece": {"preset": "bert", "export": "vocab"},
    "huggingface-wordpiece": {"preset": "bert", "compat": "huggingface"},
    "huggingface-words": {"preset": "words", "compat": "huggingface"},
    "huggingface-lines": {"corpus": TEXT, "preset": "gpt2", "compat": "huggingface"},
    "superwords-deepseek": {"preset": "deepseek-v3", "superwords": {"after": 750}},
    "superwords-boundaries": {"superwords": {"after": 500}, "character_boundaries": True},
    "parity-text": {"corpus": [GROUPED], "parity": {"text": PARALLEL, "after": 50}},
    "parity-weighted": {
        "corpus": [GROUPED | {"balance": {"temperature": 2}}],
        "parity": {"ratios": {"ru": 1.5, "en": 0.7}},
        "preset": "llama2",
    },
    "extend-scripts": _extend("gpt2", scripts=["Cyrillic", "Greek"]),
    "extend-split": _extend("gpt2", split="o200k"),
    "extend-template": _extend("llama3") | {"max_token_length": 6},
    "extend-fallback": _extend("llama2") | {"min_frequency": 3},
    **{f"like-{base}": {"like": f"bases/{base}"} for base in BASES},
}
SINCE_0_2 = {
    "gguf-without-bos": {"export": "gguf"},
    "junk": {
        "deduplicate_lines": True,
        "min_documents": 2,
        "forbidden_tokens": ["er", {"pattern": "[a-z]{7}"}],
    },
    "sampled": {"max_distinct_words": 500, "run": {"learn_shards": 2}},
    "fewest-tokens": {"preset": "llama2", "model": "unigram", "objective": "fewest_tokens"},
    "tokenizer-config": {"tokenizer_config": {"padding_side": "left"}},
    "extend-unigram": _extend("t5", special_tokens=["<hi>"]),
    "parity-max-share": {"corpus": [GROUPED], "parity": {"ratios": {"de": 4}, "max_share": 0.3}},
}
"""Configs that 0.1.0 refuses, or for which it wrote another export."""
ALL_CHOSEN = CHOSEN | SINCE_0_2

_PRESETS = "multilingual gpt2 o200k llama3 qwen2 deepseek-v3 llama2 gemma bert bert-cased t5 words"
_VALUES = {
    "corpus": [
        TEXT,
        _TWO_SOURCES,
        [GROUPED | {"weight": {"en": 0.3, "ru": 7}}],
        [GROUPED | {"balance": {"max_repeats": 3}}],
        [{"path": DOCS, "max_bytes": "25KB", "share": 0.6}, {"path": TEXT, "unit": "paragraph"}],
    ],
    "model": ["bpe", "wordpiece", "unigram", "wordlevel"],
    "normalizer": [None, _step("NFKC"), [_step("NFD"), _step("Lowercase")]],
    "deduplicate": [True],
    "holdout": [0.1],
    "vocab_size": [700, 1500, [750, 1100]],
    "on_shortfall": ["pad"],
    "byte_fallback": [True, False],
    "special_position": ["first", "last"],
    "reserved_tokens": [1, 7],
    "added_tokens": [["er"], [{"content": "the", "lstrip": True, "normalized": True}]],
    "min_frequency": [2, 5],
    "min_word_count": [2],
    "max_token_length": [2, 4, 9],
    "limit_alphabet": [60, 200],
    "character_coverage": [0.9, 0.999],
    "character_boundaries": [True],
    "run": [{"workers": 1}, {"workers": 3, "shard_size": "6KB"}],
}
_METHODS = [
    *[{}] * 3,
    {"compat": "huggingface"},
    {"superwords": {"after": 650, "max_words": 3}},
    {"corpus": [GROUPED], "parity": {"text": PARALLEL}},
    {"corpus": [GROUPED], "parity": {"ratios": {"de": 2}, "after": 30}},
    _extend("gpt2", split="marks"),
    _extend("llama2"),
]


def random_configs():
    """An endless, seeded series. Many of them are contradictory, and a release refuses those."""
    for seed in count():
        dice = random.Random(seed)
        method = _METHODS[seed % len(_METHODS)]
        keys = {key: dice.choice(values) for key, values in _VALUES.items() if dice.random() < 0.2}
        preset = {} if "extend" in method else {"preset": dice.choice(_PRESETS.split())}
        yield preset | keys | method
