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


OLD_HASHES = {}
"""By the fingerprint of each word table so far, its hash in version 1 of the manifest."""


def hashes_as_released(ours, released):
    """The hashes of our files, with each manifest put into version 1.

    The two keys that tokenizer_config.json has gained are left out.
    """
    hashes = hashes_in(ours)
    for path in ours.rglob("manifest.json"):
        name, manifest = path.relative_to(ours), path.read_text("utf-8")
        if fingerprint := json.loads(manifest)["word_table_xxh3"]:
            manifest = manifest.replace('"format_version": 2', '"format_version": 1', 1)
            manifest = manifest.replace(fingerprint, OLD_HASHES[fingerprint])
        settings = name.with_name("tokenizer_config.json").as_posix()
        config, old = (json.loads(Path(top, settings).read_bytes()) for top in (ours, released))
        gained = config.keys() - old.keys()
        if gained and gained <= {"add_bos_token", "add_prefix_space"}:
            assert {key: config[key] for key in old} == old
            old_hash = hashlib.sha256(Path(released, settings).read_bytes()).hexdigest()
            manifest = manifest.replace(hashes[settings], old_hash)
            hashes[settings] = old_hash
        hashes[name.as_posix()] = hashlib.sha256(manifest.encode()).hexdigest()
    return hashes
