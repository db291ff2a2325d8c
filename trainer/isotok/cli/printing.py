"""Messages and amounts, as the commands print them."""

import re
import sys

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from users' files, with the characters that would command a terminal escaped."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def quantity(amount: float, unit: str) -> str:
    """Such as `1.2 GB` or `32,768 tokens`."""
    if unit not in ("B", "bytes"):
        return f"{amount:,.0f} {unit}".strip()
    for prefix in ("", "k", "M", "G", "T"):
        if amount < 999.95 or prefix == "T":
            break
        amount /= 1000
    return f"{amount:,.1f} {prefix}B" if prefix else f"{amount:.0f} B"
