"""Random configs under random faults always give the bytes of an unbroken run.

ISOTOK_CHAOS=START:STOP chooses the seeds. A seed fixes the config and the rates and moments of the
faults; which request meets a fault also depends on how the threads happen to run.
"""

import gzip
import json
import os
import random
import signal
import subprocess
import sys
import threading

import pytest

import isotok
from tests.cluster.conftest import result_in
from tests.corpus.files import FORMATS
from tests.helpers import corpora, golden
from tests.helpers.http_server import Reply

pytestmark = pytest.mark.infrastructure

SEEDS = range(*map(int, os.environ.get("ISOTOK_CHAOS", "0:6").split(":")))
# The command line as it is, but for shorter waits between tries.
PROGRAM = """
import sys
from isotok.cli import program
from isotok.storage import retrying
retrying.RETRY_DELAYS = (0.01,) * 30
sys.exit(program())
"""


def random_config(dice, folder):
    """Its keys, and the options of its one source."""
    plain = [name for name, keys in golden.CONFIGS.items() if "'data'" not in repr(keys)]
    keys = dict(golden.CONFIGS[dice.choice(plain)])
    if "extend" in keys:
        golden.english_base(keys["extend"]["base"]).save(folder / "base")
        keys["extend"] = keys["extend"] | {"base": str(folder / "base")}
    else:
        keys["vocab_size"] = dice.randrange(1100, 1400)
    if dice.random() < 0.3:
        keys["deduplicate"] = True
    return keys, keys.pop("source", {}) | {"name": "text"}


class Faults:
    """Fails requests at random, and ends the process once so many requests have come."""

    def __init__(self, dice, server):
        self.dice, self.server, self.lock = random.Random(dice.random()), server, threading.Lock()
        self.rate = dice.choice([0.03, 0.1, 0.2])
        self.failed = self.killed = 0

    def run(self, command, fuse=None, ending=None):
        def react(request):
            nonlocal fuse
            with self.lock:
                fuse = fuse and fuse - 1
                if fuse == 0:
                    fuse = None
                    process.send_signal(ending)
                if self.dice.random() > self.rate:
                    return None
                self.failed += 1
                kind = self.dice.choice(["refused", "reply lost", "cut short"])
                status = self.dice.choice([500, 502, 503])
            if kind == "refused":
                return Reply(status)
            reply = self.server.answer(request)
            if kind == "cut short" and "Range" in request.headers:
                return Reply(reply.status, reply.body[: len(reply.body) // 2], reply.headers)
            return Reply(status)

        with self.lock:
            self.server.on_request = react
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        said = process.communicate()[1]
        was_ended = ending and (process.returncode == -ending or "Interrupted." in said)
        assert process.returncode == 0 or was_ended, said
        self.killed += bool(was_ended)


@pytest.mark.parametrize("seed", SEEDS)
def test_faults_never_change_the_bytes(seed, s3, tmp_path):
    dice, bucket = random.Random(seed), s3.new_bucket()
    keys, source = random_config(dice, tmp_path)
    records = corpora.records(300, seed)
    unbroken = source | {"path": corpora.write_jsonl(tmp_path / "all.jsonl", records)}
    isotok.train(keys, corpus=[unbroken], output=tmp_path / "unbroken", run={"executor": "local"})

    for part in range(parts := dice.randint(1, 9)):
        name = dice.choice(["a.jsonl", "a.parquet", "a.csv", "a.arrow"])
        content = FORMATS[name](records[part::parts])
        if dice.random() < 0.3:
            name, content = f"{name}.gz", gzip.compress(content)
        s3.put(f"{bucket}/corpus/{part}{name}", content)
    faults = Faults(dice, s3)
    for is_last in [False] * dice.randint(0, 3) + [True]:
        run = {"workers": dice.randint(1, 4), "shard_size": dice.choice(["20KB", "60KB", "auto"])}
        if dice.random() < 0.8:
            run["work_dir"] = f"{bucket}/work"
        places = {"corpus": [source | {"path": f"{bucket}/corpus"}], "output": f"{bucket}/out"}
        (config := tmp_path / "config.yaml").write_text(json.dumps(keys | places | {"run": run}))
        ending = dice.randrange(1, 250), dice.choice([signal.SIGKILL, signal.SIGTERM])
        faults.run([sys.executable, "-c", PROGRAM, "train", config], *(() if is_last else ending))

    written = s3.files(f"{bucket}/out")
    shown = {name: written[name] for name in written if name != "run.json" and name[0] != "."}
    assert shown == result_in(tmp_path / "unbroken")
    print(f"seed {seed}: {faults.failed} requests failed, {faults.killed} runs were ended")
