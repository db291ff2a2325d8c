"""The configs whose output is pinned in golden.json, which `make golden` writes.

One more line in CONFIGS puts a config through all of test_same_bytes.py and test_loaders.py.
"""

import hashlib
import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import isotok
from isotok.config.presets import PRESET_NAMES
from tests.helpers import corpora

RECORDED = Path(__file__).with_name("golden.json")
RECORDS = corpora.records(300)
FEWEST = {"model": "unigram", "objective": "fewest_tokens"}

# `source` holds options for the one source, whose path each test chooses.
CONFIGS = {
    **{name: {"preset": name} for name in PRESET_NAMES},
    "huggingface": {"preset": "gpt2", "compat": "huggingface", "min_frequency": 2},
    "limits": {"preset": "llama2", "character_coverage": 0.99, "max_token_length": 3},
    "suffix": {
        "pre_tokenizer": {"type": "Whitespace"},
        "end_of_word_suffix": "</w>",
        "decoder": {"type": "BPEDecoder", "suffix": "</w>"},
    },
    "unigram-fallback": {"preset": "t5", "byte_fallback": True, "limit_alphabet": 150},
    "pattern": {
        "normalizer": [{"type": "NFKD"}, {"type": "Lowercase"}],
        "pre_tokenizer": [
            {"type": "Split", "pattern": {"Regex": r"\s?\w{1,6}"}, "behavior": "Isolated"},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ],
    },
    "tokens": {
        "special_tokens": ["<|pad|>", {"content": "Max", "lstrip": True}],
        "added_tokens": [{"content": "Id", "normalized": True}, " == "],
        "special_position": "first",
        "reserved_tokens": 3,
        "chat_template": "{{ messages[0].content }}",
    },
    "extend": {"extend": {"base": "gpt2", "add": 200, "scripts": "Devanagari", "split": "marks"}},
    "extend-fallback": {"extend": {"base": "llama2", "add": 300}},
    "extend-unigram": {"extend": {"base": "t5", "add": 300, "special_tokens": ["<hi>"]}},
    "extend-wordpiece": {"extend": {"base": "bert-cased", "add": 300, "scripts": "Cyrillic"}},
    "superwords": {"superwords": {"after": 900}},
    "parity": {
        "parity": {"text": [{"data": corpora.records(40, seed=4), "group_by": "lang"}]},
        "source": {"group_by": "lang"},
    },
    "parity-ratios": {"parity": {"ratios": {"hi": 2}, "after": 99}, "source": {"group_by": "lang"}},
    "extend-superwords": {"extend": {"base": "gpt2", "add": 300}, "superwords": {"after": 700}},
    "parity-max-share": {
        "parity": {"ratios": {"hi": 4}, "max_share": 0.2},
        "source": {"group_by": "lang"},
    },
    "extend-parity": {
        "extend": {"base": "llama2", "add": 300},
        "parity": {"ratios": {"hi": 2}, "after": 20},
        "source": {"group_by": "lang"},
    },
    "superwords-parity": {
        "superwords": {"after": 900},
        "parity": {"after": 99},
        "source": {"group_by": "lang"},
    },
    "extend-superwords-parity": {
        "extend": {"base": "llama3", "add": 400, "split": "marks"},
        "superwords": {"after": 800},
        "parity": {"text": [{"data": corpora.records(40, seed=4), "group_by": "lang"}]},
        "source": {"group_by": "lang"},
    },
    "split-parity": {
        "split": {"case": True, "word_prefix": "space", "newlines": "apart", "max_run": 4},
        "parity": {"groups": ["en", "hi", "el"], "after": 500},
        "source": {"group_by": "lang"},
    },
    "split-superwords": {
        "split": {"digits": 2, "digits_from": "right"},
        "superwords": {"after": 900, "span": "letters"},
        "required_tokens": [{"digits": 2}, {"spaces": 8}, " isotok"],
    },
    "required-unigram": {"preset": "t5", "required_tokens": [{"digits": 2}, "isotok"]},
    "mixture": {
        "deduplicate": True,
        "source": {"group_by": "lang", "balance": {"temperature": 2}, "sample": 0.9},
    },
    "tokenizer-config": {"tokenizer_config": {"padding_side": "left", "model_max_length": 8192}},
    "sampled": {"preset": "llama2", "max_distinct_words": 600},
    "junk": {
        "deduplicate_lines": True,
        "min_documents": 3,
        "forbidden_tokens": ["er", {"pattern": r"\p{Greek}{4}"}],
    },
    "junk-unigram": {"preset": "t5", "min_documents": 2, "forbidden_tokens": " t"},
    "character-boundaries": {"character_boundaries": True},
    "fewest-superwords": FEWEST | {"preset": "gpt2", "superwords": {"after": 900}},
    "fewest-fallback": FEWEST
    | {
        "preset": "llama2",
        "vocab_size": [900, 1200],
        "max_distinct_words": 600,
        "source": {"group_by": "lang", "balance": {"temperature": 2}},
    },
}


@cache
def english_base(preset):
    english = corpora.documents(100, languages=("en",))
    return isotok.train(
        corpus=iter(english), preset=preset, vocab_size=600, run={"executor": "local"}
    )


def train(name, output, source, run=None):
    keys = dict(CONFIGS[name])
    if "extend" in keys:
        keys["extend"] = keys["extend"] | {"base": english_base(keys["extend"]["base"])}
    else:
        keys.setdefault("vocab_size", 1200)
    corpus = [source | keys.pop("source", {})]
    run = {"executor": "local"} | (run or {})
    return isotok.train(keys, corpus=corpus, output=output, run=run)


def hashes_in(output):
    paths = (p for p in sorted(output.rglob("*")) if p.is_file() and p.name != "run.json")
    files = {path.relative_to(output).as_posix(): path.read_bytes() for path in paths}
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def hash_all():
    with tempfile.TemporaryDirectory() as folder:
        source = {"path": corpora.write_jsonl(Path(folder, "corpus.jsonl"), RECORDS)}
        for name in CONFIGS:
            train(name, Path(folder, name), source)
        return {name: hashes_in(Path(folder, name)) for name in sorted(CONFIGS)}


if __name__ == "__main__":
    destination = Path(sys.argv[1]) if sys.argv[1:] else RECORDED
    destination.write_text(json.dumps(hash_all(), indent=2) + "\n")
