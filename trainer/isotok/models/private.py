"""Addresses and keys: what `audit` reports, and what no learned token holds by default.

Learners test only the few tokens that have one of `MARKS`, and also a dot or `SHORTEST_KEY` bytes.
A new kind of private text must pass that sieve, which core/python/merge.cpp has too.
"""

import re

SHORTEST_KEY = 20
MARKS = {bytes([byte]) for byte in b"@/0123456789"}

_EMAIL = rb"(?<![\w.%+-])[\w.%+-]++@[\w-]++(?:\.[a-zA-Z][\w-]*+)+"
_KEY = rb"(?<![^\W_])(?=[^\W_]*\d[a-zA-Z]+\d)[^\W_]{%d,}" % SHORTEST_KEY
ADDRESS = re.compile(_EMAIL + b"|" + _KEY)
"""An email address, or a long run in which letters and digits alternate."""
_HOST = re.compile(rb"://[\w-]+\.[\w-]+|\d\.\d+\.\d+\.\d")


def is_public(text: bytes) -> bool:
    """Whether a token's raw text holds no email address, key, URL's host or IP address."""
    return not (ADDRESS.search(text) or _HOST.search(text))
