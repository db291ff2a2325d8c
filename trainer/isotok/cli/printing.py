"""Messages, as the commands print them."""

import re
import sys

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from users' files, with the characters that would command a terminal escaped."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
