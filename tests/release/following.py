"""Follows a refusal as a user who wants the release's bytes would: by the line that it names."""

import hashlib
import json
import re
from pathlib import Path

import isotok
from tests.helpers.golden import hashes_in
from tests.release import user

LINES = [
    r"`(on_shortfall): (warn)` accepts",
    r"needs a pipeline.*`(preset): (t5|bert)`",
    r"To accept the loss, set `(decoder): (.*?)`\.",
    r"To accept the loss, set `(roles\.unk): (null)`",
    r"sets aside 0%.* remove `(holdout)`()",
]
"""The key and the value that each kind of refusal names. With no value, the key is removed."""


def train(keys, output):
    """Train, with each line that a refusal names. Returns the keys of those lines."""
    followed = []
    while True:
        try:
            user.train(keys, output)
            return followed
        except isotok.IsotokError as refusal:
            line = next(filter(None, (re.search(line, str(refusal)) for line in LINES)), None)
            if line is None or line[1] in followed:
                raise
        followed.append(line[1])
        keys = _with_line(keys, *line.groups())


def _with_line(keys, key, value):
    section, _, rest = key.partition(".")
    if rest:
        return keys | {section: _with_line(keys.get(section, {}), rest, value)}
    value = value or "null"
    return keys | {key: json.loads(value) if re.match(r"null|true|false|[{\[]", value) else value}


def hashes_as_released(ours, released):
    """The hashes of our files, less the two keys that tokenizer_config.json has gained."""
    hashes = hashes_in(ours)
    for path in ours.rglob("tokenizer_config.json"):
        name = path.relative_to(ours)
        config, old = (json.loads(p.read_bytes()) for p in (path, Path(released, name)))
        gained = config.keys() - old.keys()
        if gained and gained <= {"add_bos_token", "add_prefix_space"}:
            assert {key: config[key] for key in old} == old
            old_hash = hashlib.sha256(Path(released, name).read_bytes()).hexdigest()
            manifest = path.with_name("manifest.json").read_text("utf-8")
            manifest = manifest.replace(hashes[name.as_posix()], old_hash).encode()
            hashes[name.as_posix()] = old_hash
            hashes[name.with_name("manifest.json").as_posix()] = hashlib.sha256(
                manifest
            ).hexdigest()
    return hashes
