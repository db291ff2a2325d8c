"""tokenizers 1.x, in a process of its own, because transformers keeps this one on 0.23.

It is installed under build/ when first needed, so a test that uses it is marked `runtimes`.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

REQUIREMENT = "tokenizers==1.0.0"

_HOME = Path(__file__).parents[1] / "build" / REQUIREMENT.replace("==", "-")
_ENCODE = """
import json, sys, tokenizers
paths, texts = json.load(sys.stdin)
compiled = [tokenizers.Tokenizer.from_file(path).compile() for path in paths]
json.dump([[list(each.encode(text).ids) for text in texts] for each in compiled], sys.stdout)
"""


@cache
def environment():
    """The variables under which this Python imports tokenizers 1.x."""
    if not _HOME.exists():
        _HOME.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_HOME.parent) as staging:
            install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps"]
            target = ["--python", sys.executable, "--target", f"{staging}/new"]
            subprocess.run([*install, *target, REQUIREMENT], check=True)
            with suppress(OSError):  # Another test process was quicker.
                os.rename(f"{staging}/new", _HOME)
    path = filter(None, [str(_HOME), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(path)}


def encode(paths, texts):
    """For each tokenizer.json, the ids of each text."""
    ran = subprocess.run(
        [sys.executable, "-c", _ENCODE],
        input=json.dumps([list(map(str, paths)), list(texts)]),
        env=os.environ | environment(),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)
