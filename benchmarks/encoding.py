"""Time encoding in isotok, gigatoken, tiktoken and tokenizers.

    python -m benchmarks.encoding DATA_DIR [batch|short]

short: one `encode` of a few words, to their ids, with each preset.

batch: `encode_batch` on one vocabulary.
Each timing is a first pass in a fresh process, so no cache has seen the text. It covers a list of
strings in, and each one's ids as Python integers out. All libraries must give the same ids.
"""

import argparse
import base64
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from array import array
from collections import defaultdict
from importlib.metadata import version
from itertools import accumulate, pairwise, product
from pathlib import Path

from benchmarks.measure import print_table
from tests.helpers import tokenizers_1

TEXTS = {"prose": ("prose", "*"), "code": ("code", "*"), "Chinese": ("prose", "*zh*")}
"""The folder of each text, and the names of its files."""
SHORT_TEXTS = ("Hello, world", "The quick brown fox jumps over the lazy dog.")


def start_isotok(folder, threads):
    import isotok

    tokenizer = isotok.Tokenizer.load(folder)
    return lambda texts: [result.ids for result in tokenizer.encode_batch(texts, threads=threads)]


def start_tiktoken(folder, threads):
    import tiktoken

    settings = json.loads((folder / "tokenizer.tiktoken.json").read_bytes())
    lines = map(bytes.split, (folder / "tokenizer.tiktoken").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    encoding = tiktoken.Encoding(
        "benchmark", pat_str=settings["pattern"], mergeable_ranks=ranks, special_tokens={}
    )
    if threads == 1:  # Its pool would only add to the time.
        return lambda texts: list(map(encoding.encode_ordinary, texts))
    return lambda texts: encoding.encode_ordinary_batch(texts, num_threads=threads)


def start_tokenizers(folder, threads):
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):
        tokenizers.set_max_threads(threads)
        encode = tokenizer.compile().encode_batch
    else:
        encode = tokenizer.encode_batch_fast
    return lambda texts: [encoding.ids for encoding in encode(texts)]


def start_gigatoken(folder, threads):
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import awkward
    import gigatoken

    tokenizer = gigatoken.Tokenizer.from_json((folder / "tokenizer.json").read_bytes())

    def encode(texts):
        rows = tokenizer.encode_batch(texts)
        ids, ends = awkward.to_numpy(awkward.flatten(rows)), accumulate(awkward.num(rows).tolist())
        return [ids[start:end].tolist() for start, end in pairwise([0, *ends])]

    return encode


STARTERS = {
    "isotok": start_isotok,
    "gigatoken": start_gigatoken,
    "tiktoken": start_tiktoken,
    "tokenizers": start_tokenizers,
}


def time_one(library, folder, threads):
    """Runs in the child process."""
    folder = Path(folder)
    texts = json.loads((folder / "texts.json").read_bytes())
    encode = STARTERS[library](folder / "tokenizer", int(threads))
    encode(["Whatever is set up on first use."])
    started = time.perf_counter()
    results = encode(texts)
    seconds = time.perf_counter() - started
    digest = hashlib.sha256()
    for ids in results:
        digest.update(array("I", [len(ids), *ids]))
    name = f"{library} {getattr(sys.modules[library], '__version__', None) or version(library)}"
    print(json.dumps({"name": name, "seconds": seconds, "ids": digest.hexdigest()}))


def sample(corpus, size, pattern="*.jsonl"):
    """Documents spread evenly over the corpus, about `size` bytes of them."""
    paths = sorted(corpus.glob(pattern))
    if not paths:
        sys.exit(f"{corpus} has no .jsonl files. Build it with benchmarks/corpora.py.")
    share = size / sum(path.stat().st_size for path in paths)
    texts, owed = [], 0.0
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                if owed >= 0 and len(line) < size / 20:
                    texts.append(json.loads(line)["text"])
                    owed -= len(line)
                owed += share * len(line)
    return texts


def compare(title, texts, folder, options):
    import isotok

    (folder / "texts.json").write_text(json.dumps(texts))
    isotok.train(
        corpus=texts,
        preset=options.preset,
        vocab_size=options.vocab_size,
        special_tokens=[],
        export=["tiktoken"],
        output=str(folder / "tokenizer"),
    )
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    runners = [*((library, {}) for library in STARTERS), ("tokenizers", tokenizers_1.environment())]

    best, digests = defaultdict(dict), set()
    for (library, settings), threads, _ in product(
        runners, thread_counts(), range(options.repeats)
    ):
        command = [sys.executable, "-m", __spec__.name, "--child", library, folder, str(threads)]
        run = json.loads(subprocess.check_output(command, env=os.environ | settings))
        rates = best[run["name"]]
        rates[threads] = max(rates.get(threads, 0), megabytes / run["seconds"])
        digests.add(run["ids"])
    if len(digests) > 1:
        sys.exit(f"The libraries gave different ids on {title}.")
    baseline = best[f"tiktoken {version('tiktoken')}"]
    for name, rates in best.items():
        cells = (f"{rate:.1f} ({rate / baseline[threads]:.2f}x)" for threads, rate in rates.items())
        yield f"{title}, {megabytes:.0f} MB", name, *cells


def thread_counts():
    from isotok.common.machine import cores

    return sorted({1, cores()})


def rows(options):
    for title, (name, pattern) in TEXTS.items():
        texts = sample(options.data / name, options.megabytes * 1e6, pattern)
        with tempfile.TemporaryDirectory() as folder:
            yield from compare(title, texts, Path(folder), options)


def batch(options):
    columns = [f"MB/s on {n} thread{'s' * (n > 1)} (times tiktoken's)" for n in thread_counts()]
    print_table(["Text", "Library", *columns], rows(options))


def short_rows(options):
    import tokenizers

    import isotok
    from isotok.config.presets import PRESET_NAMES

    corpus = sample(options.data / "prose", 2e6)
    for preset in PRESET_NAMES:
        ours = isotok.train(corpus=corpus, preset=preset, vocab_size=8192)
        theirs = tokenizers.Tokenizer.from_buffer(ours.files["tokenizer.json"])
        cells = []
        for text in SHORT_TEXTS:
            if list(ours.encode(text).ids) != theirs.encode(text).ids:
                sys.exit(f"The libraries gave different ids with {preset}.")
            cells += (f"{microseconds(each.encode, text):.1f}" for each in (ours, theirs))
        yield preset, *cells


def microseconds(encode, text, calls=2000):
    return min(timeit.repeat(lambda: encode(text).ids, number=calls, repeat=7)) / calls * 1e6


def short(options):
    peer = f"tokenizers {version('tokenizers')}"
    columns = [
        f"{name}, {len(t)} characters (µs)" for t in SHORT_TEXTS for name in ("isotok", peer)
    ]
    print_table(["Preset", *columns], short_rows(options))


PARTS = {"batch": batch, "short": short}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all")
    parser.add_argument("--megabytes", type=float, default=20, help="of each corpus")
    parser.add_argument("--preset", default="multilingual")
    parser.add_argument("--vocab-size", type=int, default=32768)
    parser.add_argument("--repeats", type=int, default=2, help="the best of these is shown")
    options = parser.parse_args()
    for name in [options.part] if options.part else PARTS:
        PARTS[name](options)


if __name__ == "__main__":
    time_one(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
