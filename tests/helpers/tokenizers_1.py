"""tokenizers 1.x, in a process of its own, because transformers keeps this one on 0.23.

It is installed under build/ when first needed, so a test that uses it is marked `runtimes`.
"""

import json
import os
import subprocess
import sys

from tests.helpers import other_versions

REQUIREMENT = "tokenizers==1.0.0"

_ENCODE = """
import json, sys, tokenizers
paths, texts = json.load(sys.stdin)
compiled = [tokenizers.Tokenizer.from_file(path).compile() for path in paths]
json.dump([[list(each.encode(text).ids) for text in texts] for each in compiled], sys.stdout)
"""


def environment():
    """The variables under which this Python imports tokenizers 1.x."""
    return other_versions.environment(REQUIREMENT, "--no-deps")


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
