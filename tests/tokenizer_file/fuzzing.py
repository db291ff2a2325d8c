"""Damages tokenizer folders at random, and gives each to every command that reads one.

python -m tests.tokenizer_file.fuzzing SCRATCH FIRST_SEED LAST_SEED

It prints a line for each fault, and then what each command exited with, as JSON.
"""

import copy
import io
import json
import os
import random
import resource
import shutil
import sys
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from isotok import IsotokError
from isotok.cli import main
from isotok.cli.commands import make_app
from isotok.config import load
from isotok.formats import exports
from isotok.jobs import upload
from tests.formats import bases
from tests.helpers import corpora

MAX_MEMORY = 4 << 30
ODD_VALUES = [
    None, True, False, 0, -1, 1, 7, 499, 5000, 2**31 - 1, 2**32, 2**64, 0.5, -1e308, float("nan"),
    "", " ", "a", "##", "▁", "<s>", "\0", "\ud800", "(", "x" * 5000, "../x", "Left", "NFC",
    [], [[]], [None], ["a", "b"], [0, 1], {}, {"type": "Sequence"}, {"content": "new"},
]  # fmt: skip
MORE_KEYS = [
    "added_tokens_decoder", "additional_special_tokens", "extra_special_tokens", "auto_map",
    "chat_template", "extra_ids", "pad_token", "eos_token_id", "tokenizer_class", "role_to_token",
    "continuing_subword_prefix", "end_of_word_suffix", "dropout", "unk_id", "unk_token", "padding",
]  # fmt: skip
TELL_OF_DIFFERENCES = ("verify", "diff", "reproduce")
"""These exit with 1 when that is their finding."""


def damage(files, dice):
    """Change a value or two anywhere in the JSON, or else the bytes of one file."""
    files = copy.deepcopy(files)
    names = [name for name in files if name.endswith(".json")]
    if dice.random() < 0.1:
        name = dice.choice([*files, "special_tokens_map.json", "added_tokens.json", "config.json"])
        text = json.dumps(files.get(name, {"a": 1}))
        cut = dice.randrange(len(text))
        files[name] = dice.choice(
            ["", text[:cut], text[cut:], "[" * 9999, '{"a":' * 900 + "1" + "}" * 900]
        )
        return files, f"{name} becomes {files[name]!r:.40}"
    changes = [
        _change(files, dice.choice([*names, "tokenizer.json"]), dice)
        for _ in range(dice.choice([1, 1, 2]))
    ]
    return files, "; ".join(changes)


def _change(files, name, dice):
    node, path = files[name], [name]
    while True:
        keys = list(node) if isinstance(node, dict) else range(len(node))
        # The model is a single key, but most of the file.
        key = "model" if "model" in keys and dice.random() < 0.3 else dice.choice(keys)
        if not (isinstance(node[key], dict | list) and node[key] and dice.random() < 0.85):
            break
        node = node[key]
        path.append(key)
    action = dice.random()
    if action < 0.15:
        del node[key]
        return f"del {[*path, key]}"
    value = node[dice.choice(keys)] if action < 0.3 else dice.choice(ODD_VALUES)
    if action > 0.8 and isinstance(node, dict):
        key = dice.choice(MORE_KEYS)
    node[key] = copy.deepcopy(value)
    return f"{[*path, key]} = {value!r:.40}"


def command_lines(folder, intact, data, output):
    """Read off each command's own parameters, so that a new command is fuzzed too."""
    values = {"--data": data, "--corpus": data, "--output": output, "TEXT": "a é<s> b", "ID...": 7}
    choices = {"export": {"--to": list(exports.EXPORTS)}, "prune": {"--to": [385]}}
    values["--rename"] = "<s>=<|go|>"
    settings = [[f"like={folder}", "vocab_size=390"], [f"extend.base={folder}", "extend.add=9"]]
    for name, command in make_app().commands.items():
        lines, reads_one = [[name]], False
        for parameter in command.params:
            is_option = parameter.param_type_name == "option"
            word = max(parameter.opts, key=len) if is_option else parameter.metavar or ""
            if not is_option and parameter.required and word not in values:
                given, reads_one = [[intact if reads_one else folder]], True
            elif word == "--set" and not reads_one and name != "submit":
                given, reads_one = [[f"--set={key}" for key in keys] for keys in settings], True
            elif word in values or (parameter.required and reads_one):
                each = {"--format": ["llmc"], **choices.get(name, {})}.get(word) or [values[word]]
                given = [[word, value] if is_option else [value] for value in each]
            else:
                continue
            lines = [[*line, *map(str, more)] for line in lines for more in given]
        yield from lines if reads_one else ()


def run(arguments):
    """The exit code, and what went wrong if anything did."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            code = main(arguments)
    except BaseException as error:  # A panic in Rust is not an Exception.
        return None, repr(error)
    said = err.getvalue()
    is_finding = code == 1 and arguments[0] in TELL_OF_DIFFERENCES and "TRACEBACK" not in said
    is_sound = (code in (0, 2) or is_finding) and "Traceback" not in said and "Usage:" not in said
    return code, None if is_sound and "Out of memory" not in said else said.strip()[-300:]


def fuzz(scratch, seeds):
    data = corpora.write_jsonl(scratch / "data.jsonl", corpora.records(3, languages=("en", "ru")))
    originals = {name: make() for name, make in bases.SMALL.items()}
    for name, files in originals.items():
        bases.write(scratch / name, files)
    codes = defaultdict(Counter)
    for seed in seeds:
        dice = random.Random(seed)
        base = dice.choice(list(originals))
        files, change = damage(originals[base], dice)
        folder = bases.write(scratch / "case/base", files)
        for number, arguments in enumerate(command_lines(folder, scratch / base, data, "OUT")):
            output = str(scratch / f"case/{number}")
            code, fault = run([output if word == "OUT" else word for word in arguments])
            codes[arguments[0]][code] += 1
            if fault is not None:
                print(f"seed {seed}, {base}, {change}: {arguments[0]}: {fault!r}", flush=True)
        # What `submit` does before it needs a cluster.
        (job := scratch / "case/job").mkdir()
        with suppress(IsotokError):
            upload.pack(load(corpus=str(data), like=str(folder), vocab_size=390), "job", job)
        shutil.rmtree(scratch / "case")
    return codes


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    codes = fuzz(Path(sys.argv[1]), range(int(sys.argv[2]), int(sys.argv[3]) + 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    print(json.dumps({"exit codes": codes, "peak bytes": peak}))
