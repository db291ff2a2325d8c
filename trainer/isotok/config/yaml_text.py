"""YAML 1.2 as people write it, to plain data and the line of each value.

The data is built from ruamel's events. Its composer would parse a whole file before any limit
applied, and would report a syntax error where we can name the token that needs quotes.
"""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from isotok.config.places import MAX_DEPTH, KeyPath
from isotok.errors import ConfigError, shown

MAX_BYTES = 2 << 20
MAX_VALUES = 50_000
"""An alias counts for all that it repeats."""

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_DIGITS = r"[0-9]{1,40}(?:_[0-9]{1,40}){0,12}"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_BASED_INTEGER = re.compile(r"0x[0-9a-fA-F]{1,40}|0o[0-7]{1,40}")
_FRACTION = re.compile(rf"[-+]?(?:{_DIGITS}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?")
_BRACKETED_TOKEN = re.compile(r"\[[A-Z][A-Z0-9_]*\]")
_TOKEN_KEYS = {"special_tokens", "added_tokens", "roles"}
_CURLY_QUOTES = "“”„‘’"


class Parsed(NamedTuple):
    data: Any
    lines: dict[KeyPath, int]


def parse(text: str, place: Callable[[int], str], under: KeyPath = ()) -> Parsed:
    """Read one document, which stands at the key `under`. `place` names a line for errors."""
    builder = _Builder(text, place)
    try:
        return Parsed(builder.document(under), builder.lines)
    except MarkedYAMLError as error:
        unclosed = "quoted" in str(error.context) or "flow" in str(error.context)
        mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
        raise builder.syntax_error(mark.line + 1, str(error.problem)) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f'a control character. Write it as "\\x{error.character:02x}", in double quotes.'
        raise ConfigError(f"{place(line)}: {message}") from None
    except (AssertionError, ValueError, OverflowError) as error:  # A %YAML version, or an escape.
        raise builder.syntax_error(builder.line, str(error)) from None


class _Builder:
    def __init__(self, text: str, place: Callable[[int], str]) -> None:
        self.lines: dict[KeyPath, int] = {}
        self.line = 1
        self._text = text
        self._place = place
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self, under: KeyPath) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                if data is None:
                    data = self._value(event, under)
                elif self._value(event, under) is not None:
                    raise self._error("a second document starts here. Remove the `---` above.")
        return data

    def syntax_error(self, line: int, problem: str) -> ConfigError:
        # A fault is often noticed one line after the one that causes it.
        near = "\n".join(self._text.split("\n")[max(line - 2, 0) : line])
        if "```" in near:
            remedy = "Remove the lines of backticks, which are Markdown."
        elif re.search(r"^\s*//", near, re.M):
            remedy = "Start a comment with #, not //."
        elif "\t" in near:
            remedy = "Use spaces in place of tabs."
        elif "\u00a0" in self._text:
            remedy = "Use plain spaces in place of no-break spaces."
        elif "escape" in problem:
            remedy = "Put text that has backslashes in single quotes."
        else:
            remedy = "Check the indentation, and put text that has any of `*[]{}:,#%@` in quotes."
        return ConfigError(f"{self._place(line)}: this is not valid YAML ({problem}). {remedy}")

    def _error(self, message: str) -> ConfigError:
        return ConfigError(f"{self._place(self.line)}: {message}")

    def _value(self, event: Any, key: KeyPath) -> Any:
        self.line = event.start_mark.line + 1
        if len(key) > MAX_DEPTH:
            raise self._error(f"nested deeper than the limit of {MAX_DEPTH} levels.")
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._error(f"tags such as {event.tag} are not read. If it is text, quote it.")
        before = self._values
        self._count(1)
        value: Any
        if isinstance(event, events.MappingStartEvent):
            value = self._mapping(key)
        elif isinstance(event, events.SequenceStartEvent):
            self._refuse_bare_token(event, key)
            value = self._sequence(key)
        else:
            value = self._scalar(event, key)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _count(self, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self._error(
                f"more than the limit of {MAX_VALUES:,} values, aliases expanded. "
                "Name many files by a folder or a glob."
            )

    def _alias(self, name: str) -> Any:
        if name not in self._anchors:
            raise self._error(f"*{name} is read as an alias, and has no anchor. Quote a glob.")
        value, size = self._anchors[name]
        self._count(size)
        return value

    def _sequence(self, key: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            self.lines[(*key, len(items))] = event.start_mark.line + 1
            items.append(self._value(event, (*key, len(items))))
        return items

    def _mapping(self, key: KeyPath) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not isinstance(event := next(self._events), events.MappingEndEvent):
            self.line = event.start_mark.line + 1
            if not isinstance(event, events.ScalarEvent):
                raise self._error("a key must be a name. Put text that has [ ] or { } in quotes.")
            name = event.value
            if name in entries:
                first = self.lines[(*key, name)]
                raise self._error(f"{name!r} is given twice, first on line {first}. Keep one.")
            self.lines[(*key, name)] = self.line
            entries[name] = self._value(next(self._events), (*key, name))
        inherited = entries.pop("<<", [])
        for parent in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(parent, dict):
                raise self._error("`<<` takes a mapping, or a list of them.")
            entries = parent | entries
        return entries

    def _scalar(self, event: Any, key: KeyPath) -> Any:
        text: str = event.value
        if event.style or event.tag:
            return self._join_surrogates(text)
        if len(text) > 1 and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
            raise self._error(f"{text} is in curly quotes, which YAML keeps. Use straight ones.")
        if not text:
            self._refuse_lost_hashes(key)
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

    def _join_surrogates(self, text: str) -> str:
        """JSON, which is YAML, escapes a character beyond U+FFFF as two halves."""
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._error(f"{shown(text)} escapes half of a character.") from None

    def _refuse_bare_token(self, event: Any, key: KeyPath) -> None:
        token = _BRACKETED_TOKEN.match(self._text, event.start_mark.index)
        if token and key and key[0] in _TOKEN_KEYS:
            raise self._error(f'{token[0]} is read as a list. Put a token in quotes: "{token[0]}".')

    def _refuse_lost_hashes(self, key: KeyPath) -> None:
        if key and str(key[-1]).endswith(("prefix", "suffix")):
            self.line = self.lines.get(key, self.line)
            source = self._text.split("\n")[self.line - 1]
            if marker := re.search(r":\s+(#\S+)", source):
                raise self._error(f'{marker[1]} is read as a comment. Quote it: "{marker[1]}".')
