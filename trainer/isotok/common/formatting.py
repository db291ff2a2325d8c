"""Amounts, times, tables and users' text, formatted for a person to read."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def duration(seconds: float) -> str:
    """Format a time, such as `42 s`, `3 min 5 s` or `2 h 10 min`."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def quantity(amount: float, unit: str) -> str:
    """Format an amount with its unit, such as `1.2 GB` or `32,768 tokens`."""
    if unit not in ("B", "bytes"):
        return f"{amount:,.0f} {unit}".strip()
    for prefix in ("", "k", "M", "G", "T"):
        if amount < 999.95 or prefix == "T":
            break
        amount /= 1000
    return f"{amount:,.1f} {prefix}B" if prefix else f"{amount:.0f} B"


def visible(text: str) -> str:
    """Escape text from users' files, so that it stays on one line and cannot move the cursor."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def columns(rows: Sequence[Sequence[str]], left: int) -> str:
    """Format rows as a table. The first `left` columns are aligned left, and the rest right."""
    from rich.cells import cell_len  # Imported late, to keep start-up fast.

    padded = []
    for number, column in enumerate(zip(*rows, strict=True)):
        cells = list(map(visible, column))
        width, pad = max(map(cell_len, cells)), str.ljust if number < left else str.rjust
        padded.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))


def printable(text: str) -> str:
    """Escape the characters that would command a terminal. Line breaks and tabs are kept."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
