"""JSON in any layout: an array of records, or records printed over several lines each.

The file is streamed, one record at a time. After a syntax error there is no telling where the next
record starts, so one is an error whatever `on_error` says.
"""

import json
import re
from collections.abc import Iterator

from isotok.corpus.batches import Batch
from isotok.corpus.buffers import end_of_characters
from isotok.corpus.formats.json_parser import TOO_DEEP, TooDeep, describe, parse_at
from isotok.corpus.range_reader import RangeReader
from isotok.corpus.records import read_records
from isotok.errors import InputError

_SPACE = re.compile(r"[ \t\r\n\ufeff\x1a]*")
_LONGEST_LITERAL = 16  # A value that ends or fails this near the end of the text may go on.


def read(reader: RangeReader) -> Iterator[Batch]:
    return read_records(_records(_Window(reader)), reader.reading, reader)


def _records(window: "_Window") -> Iterator[tuple[int, object]]:
    while window.peek():
        if not window.skip("["):
            yield window.value()
            continue
        while not window.skip("]"):
            yield window.value()
            if not window.skip(",") and window.peek() != "]":
                raise window.syntax_error("expecting ',' or ']'", window.position)


class _Window:
    """The part of the file that is being parsed."""

    def __init__(self, reader: RangeReader) -> None:
        self._reader = reader
        self._chunks = reader.chunks(end_of_characters)
        self._text = ""
        self.position = 0
        self._line = 1
        self._line_position = 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self.position = _SPACE.match(self._text, self.position).end()  # type: ignore[union-attr]
            if self.position < len(self._text) or not self._extend():
                return self._text[self.position : self.position + 1]

    def skip(self, character: str) -> bool:
        is_next = self.peek() == character
        self.position += is_next
        return is_next

    def value(self) -> tuple[int, object]:
        """The line on which the next value starts, and that value."""
        self.peek()
        line = self._line_at(self.position)
        while True:
            near_end = len(self._text) - _LONGEST_LITERAL
            try:
                value, end = parse_at(self._text, self.position)
            except TooDeep:
                raise InputError(f"{self._reader.place(line)}: {TOO_DEEP}. Flatten it.") from None
            except json.JSONDecodeError as error:
                is_cut = error.pos >= near_end or error.msg.startswith("Unterminated")
                if not (is_cut and self._extend()):
                    raise self.syntax_error(describe(error), error.pos) from None
            else:
                if end < near_end or not self._extend():
                    self.position = end
                    return line, value

    def syntax_error(self, problem: str, position: int) -> InputError:
        if position >= len(self._text) or problem.startswith("unterminated"):
            problem += "; the file may be cut short"
        return InputError(
            f"{self._reader.place(self._line_at(position))}: not valid JSON ({problem}). "
            "Fix it. If each line is a record, set `format: jsonl`, where `on_error` can skip one."
        )

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._line_position, position)
        self._line_position = position
        return self._line

    def _extend(self) -> bool:
        """At least double the text left, so that a long record is parsed in linear time."""
        left = len(self._text) - self.position
        if left > self._reader.record_limit:
            advice = "If it holds many records, save them as an array or as JSON Lines. "
            raise self._reader.too_long(self._line, advice)
        parts: list[str] = []
        for chunk in self._chunks:
            # Bad bytes become lone surrogates, for which their text is skipped later.
            valid = chunk if self._reader.on_error == "skip" else self._reader.valid(chunk)
            parts.append(str(valid.data, "utf-8", "surrogateescape"))
            if (left := left - len(parts[-1])) <= 0:
                break
        if parts:
            self._line_at(self.position)
            self._text = "".join([self._text[self.position :], *parts])
            self.position = self._line_position = 0
        return bool(parts)
