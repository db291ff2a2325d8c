"""Reads YAML 1.2 as plain data, with the line of each value.

ruamel reads the text into a graph of nodes, where an alias is a shared node and so costs nothing.
The limits are checked as the graph is expanded. Keys stay text, and decimals keep every digit.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from isotok.config.places import MAX_DEPTH, KeyPath
from isotok.errors import ConfigError, shown

MAX_BYTES = 2 << 20
MAX_VALUES = 50_000
"""An alias counts for all that it repeats."""

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels."
_TOO_MANY = (
    f"more than the limit of {MAX_VALUES:,} values, aliases expanded. "
    "Name many files by a folder or a glob."
)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_DIGITS = r"[0-9]{1,40}(?:_[0-9]{1,40}){0,12}"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_BASED_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,40}|0o[0-7]{1,40}")
_FRACTION = re.compile(rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?")
_BRACKETED_TOKEN = re.compile(r"\[[A-Z][A-Z0-9_]*\]")
_COMMENT_AS_VALUE = re.compile(r"[ \t]*:[ \t]+(#\S+)")
_TOKEN_KEYS = {"special_tokens", "added_tokens", "roles"}
_CURLY_QUOTES = "“”„‘’"


class Parsed(NamedTuple):
    data: Any
    lines: dict[KeyPath, int]


class _Refusal(Exception):
    def __init__(self, mark: Any, message: str) -> None:
        super().__init__(message)
        self.line: int = mark.line + 1


def parse(text: str, place: Callable[[int], str], under: KeyPath = ()) -> Parsed:
    """Read one document, which stands at the key `under`. `place` names a line for errors."""
    loader = YAML(typ="safe", pure=True)
    loader.Composer, loader.max_depth = _LimitedComposer, MAX_DEPTH + 1
    loader.composer.warn_double_anchors = False
    expansion, data = _Expansion(text), None
    try:
        for document in loader.compose_all(text):
            if data is None:
                data = expansion.value(document, under)
            elif expansion.value(document, under) is not None:
                message = "a second document starts here. Remove the `---` above."
                raise _Refusal(document.start_mark, message)
        return Parsed(data, expansion.lines)
    except _Refusal as refusal:
        line, message = refusal.line, str(refusal)
    except MaxDepthExceededError as error:
        line, message = error.problem_mark.line + 1, _TOO_DEEP
    except MarkedYAMLError as error:
        unclosed = "quoted" in str(error.context) or "flow" in str(error.context)
        mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
        line = mark.line + 1
        message = _syntax_error(text, line, str(error.problem))
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f'a control character. Write it as "\\x{error.character:02x}", in double quotes.'
    except (AssertionError, ValueError, OverflowError) as error:  # A %YAML version, or an escape.
        line = loader.composer.line
        message = _syntax_error(text, line, str(error))
    raise ConfigError(f"{place(line)}: {message}")


def _syntax_error(text: str, line: int, problem: str) -> str:
    # A fault is often noticed one line after the one that causes it.
    near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    if "```" in near:
        remedy = "Remove the lines of backticks, which are Markdown."
    elif re.search(r"^\s*//", near, re.M):
        remedy = "Start a comment with #, not //."
    elif "\t" in near:
        remedy = "Use spaces in place of tabs."
    elif "\u00a0" in text:
        remedy = "Use plain spaces in place of no-break spaces."
    elif "escape" in problem:
        remedy = "Put text that has backslashes in single quotes."
    elif "alias" in problem:
        remedy = "Quote a glob, or any text that starts with *."
    else:
        remedy = "Check the indentation, and put text that has any of `*[]{}:,#%@` in quotes."
    return f"this is not valid YAML ({problem}). {remedy}"


class _LimitedComposer(Composer):
    """Refuses tags, and stops at the limit of values: a whole file of tiny ones parses slowly."""

    values = 0
    line = 1

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        mark, tag = event.start_mark, getattr(event, "tag", None)
        self.line = mark.line + 1
        self.values += index is not None  # A key has no index.
        if self.values > MAX_VALUES:
            raise _Refusal(mark, _TOO_MANY)
        if tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise _Refusal(mark, f"tags such as {tag} are not read. If it is text, quote it.")
        node = super().compose_node(parent, index)
        if tag and isinstance(node, ScalarNode):
            node.style = '"'  # These two tags mean text, as quotes do.
        return node


class _Expansion:
    """Turns nodes into data, and notes the line of each key and list item."""

    def __init__(self, text: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        self._text = text
        self._values = 0

    def value(self, node: Node, key: KeyPath) -> Any:
        mark = node.start_mark
        self._values += 1
        if len(key) > MAX_DEPTH or self._values > MAX_VALUES:
            raise _Refusal(mark, _TOO_DEEP if len(key) > MAX_DEPTH else _TOO_MANY)
        if isinstance(node, ScalarNode):
            return _scalar(node)
        if isinstance(node, MappingNode):
            return self._mapping(node, key)
        if (
            key
            and key[0] in _TOKEN_KEYS
            and (bare := _BRACKETED_TOKEN.match(self._text, mark.index))
        ):
            raise _Refusal(
                mark, f'{bare[0]} is read as a list. Put a token in quotes: "{bare[0]}".'
            )
        self.lines |= {(*key, n): item.start_mark.line + 1 for n, item in enumerate(node.value)}
        return [self.value(item, (*key, n)) for n, item in enumerate(node.value)]

    def _mapping(self, node: MappingNode, key: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name_node, value_node in node.value:
            name, mark = name_node.value, name_node.start_mark
            if not isinstance(name_node, ScalarNode):
                raise _Refusal(
                    mark, "a key must be a name. Put text that has [ ] or { } in quotes."
                )
            if name in entries:
                first = self.lines[(*key, name)]
                raise _Refusal(mark, f"{name!r} is given twice, first on line {first}. Keep one.")
            lost = _COMMENT_AS_VALUE.match(self._text, name_node.end_mark.index)
            if lost and name.endswith(("prefix", "suffix")) and value_node.value == "":
                raise _Refusal(mark, f'{lost[1]} is read as a comment. Quote it: "{lost[1]}".')
            self.lines[(*key, name)] = mark.line + 1
            entries[name] = self.value(value_node, (*key, name))
        inherited = entries.pop("<<", [])
        for parent in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(parent, dict):
                raise _Refusal(node.start_mark, "`<<` takes a mapping, or a list of them.")
            entries = parent | entries
        return entries


def _scalar(node: ScalarNode) -> Any:
    text: str = node.value
    if not node.style and len(text) > 1 and {text[0], text[-1]} <= set(_CURLY_QUOTES):
        message = f"{text} is in curly quotes, which YAML keeps. Use straight ones."
        raise _Refusal(node.start_mark, message)
    if node.style:
        try:  # JSON, which is YAML, escapes a character beyond U+FFFF as two halves.
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise _Refusal(node.start_mark, f"{shown(text)} escapes half of a character.") from None
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _BASED_INTEGER.fullmatch(text):
        return int(text, 0)
    if _FRACTION.fullmatch(text):
        exact = Decimal(text)
        return float(exact) if Decimal(repr(float(exact))) == exact else exact
    return text
