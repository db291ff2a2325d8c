"""Follows a refusal as a user who wants the release's bytes would: by the line that it names."""

import json
import re

import isotok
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
