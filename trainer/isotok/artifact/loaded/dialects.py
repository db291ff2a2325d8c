"""Split patterns, between the regex dialect of tokenizer.json and that of tiktoken."""

import re
from collections.abc import Iterator

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\."
_COUNT = r"\{\d*,?\d*\}[+?]?"
_OPENING = r"\(\?(?:[a-zA-Z-]*[:)]|<?[=!]|>|P?<\w+>)"
_LINE_END = r"\(\?m:[$^]\)"
_ATOM = re.compile(f"{_ESCAPE}|{_LINE_END}|{_COUNT}|{_OPENING}|.", re.DOTALL)
_IN_CLASS = re.compile(rf"{_ESCAPE}|\[\^?\]?|.", re.DOTALL)
_LINE_FLAGS = re.compile(r"\(\?[a-zA-Z-]*[msxU][a-zA-Z-]*[:)]")
_TO_TIKTOKEN = {"^": "(?m:^)", "$": "(?m:$)"}
_FROM_TIKTOKEN = {"^": r"\A", "$": r"\z", "(?m:^)": "^", "(?m:$)": "$"}


def from_tiktoken(pattern: str) -> str:
    """There `x{1,3}+` is possessive, and `^` and `$` are the ends of the text."""
    parts: list[str] = []
    opened: list[int] = []
    operand = 0
    for atom in _atoms(pattern):
        if atom.startswith("(") and not atom.endswith(")"):
            opened.append(len(parts))
        elif atom == ")" and opened:
            operand = opened.pop()
        elif atom.startswith("{") and atom.endswith("}+"):
            parts[operand:] = ["(?>", *parts[operand:], atom.removesuffix("+")]
            atom = ")"
        else:
            operand = len(parts)
        parts.append(_FROM_TIKTOKEN.get(atom, atom))
    return "".join(parts)


def to_tiktoken(pattern: str) -> str:
    """In tokenizer.json `^` and `$` are the ends of a line. Raises ValueError with the reason."""
    atoms = list(_atoms(pattern))
    for atom in atoms:
        if re.fullmatch(r"\\[1-9kZRXGK]|\{\d+\}\?", atom):
            raise ValueError(f"its regex engine reads `{atom}` in the split pattern differently.")
    if _can_match_nothing(iter(atoms)):
        raise ValueError("it fails on an empty match, which this split pattern allows.")
    return "".join(_TO_TIKTOKEN.get(atom, atom) for atom in atoms)


def _atoms(pattern: str) -> Iterator[str]:
    """Escapes, whole classes, counts, openings of groups and single characters."""
    at = 0
    while match := _ATOM.match(pattern, at):
        end = _end_of_class(pattern, at) if match[0] == "[" else match.end()
        if _LINE_FLAGS.fullmatch(match[0]):
            raise ValueError(f"the flags `{match[0]}` differ between regex engines. Drop them.")
        yield pattern[at:end]
        at = end


def _end_of_class(pattern: str, start: int) -> int:
    depth = 0
    for match in _IN_CLASS.finditer(pattern, start):
        depth += match[0].startswith("[") - (match[0] == "]")
        if depth == 0:
            return match.end()
    return len(pattern)


def _can_match_nothing(atoms: Iterator[str]) -> bool:
    """Reads to the end of the current group."""
    alternatives: list[list[bool]] = [[]]
    after_count = False
    for atom in atoms:
        parts = alternatives[-1]
        is_count = atom in ("?", "*", "+") or (atom.startswith("{") and len(atom) > 2)
        if atom == ")":
            break
        if is_count:
            if parts and not after_count:
                parts[-1] |= bool(re.match(r"[?*]|\{0*[,}]", atom))
        elif atom == "|":
            alternatives.append([])
        elif atom.startswith("(") and not atom.endswith(")"):
            looks_around = bool(re.fullmatch(r"\(\?<?[=!]", atom))
            parts.append(_can_match_nothing(atoms) or looks_around)
        else:
            parts.append(bool(re.fullmatch(r"[$^]|\\[AzbB]|\(.*", atom)))
        after_count = is_count
    return any(map(all, alternatives))
