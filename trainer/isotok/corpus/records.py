"""Takes documents from records that are Python objects: parsed JSON, or data in memory."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from isotok.common.strings import Strings
from isotok.config.in_memory import is_null
from isotok.corpus import limits
from isotok.corpus.batches import BATCH_BYTES, Batch
from isotok.corpus.joining import needs_join
from isotok.corpus.on_error import NO_TEXT, ErrorPolicy
from isotok.corpus.shards import Reading
from isotok.errors import InputError

_MISSING = object()
_FIELDS_LISTED = 30


def values_at(value: Any, field: str) -> list[Any]:
    """The values that a dotted path leads to. Every list on the way is entered."""
    if isinstance(value, list | tuple):
        return [found for item in value for found in values_at(item, field)]
    if not field or value is None:
        return [value]
    if not isinstance(value, Mapping):
        return [_MISSING]
    key, _, rest = field.partition(".")
    if key not in value:
        key, rest = field, ""
    return values_at(value[key], rest) if key in value else [_MISSING]


def group_name(value: object) -> str | None:
    """The group that a `group_by` value names, or None if its type cannot name a group."""
    if value is None or value is _MISSING:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return str(value).lower() if isinstance(value, int) else None


def no_such_field(path: str, option: str, name: str, fields: list[str]) -> InputError:
    """The error for a `field` or `group_by` that a file lacks. It lists the fields there are."""
    remedy = f"Set `{option}` to one of them"
    if option == "field":
        remedy += ", or `format` if the file is of another kind"
        if "count" in fields:
            remedy += " (`counts` for a table of counts)"
    return InputError(f"{path} has no field {name!r}. Its fields are: {_listed(fields)}. {remedy}.")


def _listed(fields: list[str]) -> str:
    shown = [field if field.isprintable() else repr(field) for field in fields[:_FIELDS_LISTED]]
    return ", ".join(field[:60] for field in shown) or "none"


def refuse_counts(path: str, columns: list[str], reading: Reading, container: str) -> None:
    """Refuse to read a table of counts as documents, which would silently lose the counts."""
    names = sorted(name.strip().lower() for name in columns)
    if reading.format == "auto" and names == sorted([reading.field.lower(), "count"]):
        raise InputError(
            f"{path} looks like a table of counts. Set `format: counts` to use them (in Parquet, "
            f"or as lines of text, a tab and a count), or `format: {container}` to ignore them."
        )


class FieldCheck:
    """Watches the first records of a file, to refuse a field that none of them has."""

    def __init__(self, path: str, reading: Reading) -> None:
        self._path = path
        self._unseen = {"field": reading.field} | (
            {"group_by": reading.group_by} if reading.group_by else {}
        )
        self._fields: dict[str, None] = {}
        self._records = 0

    @property
    def is_satisfied(self) -> bool:
        return not self._unseen

    @property
    def has_field(self) -> bool:
        return "field" not in self._unseen

    def see(self, record: object) -> None:
        for option, name in list(self._unseen.items()):
            found = values_at(record, _path_in(record, name) if option == "field" else name)
            if any(value is not _MISSING for value in found) or not found:
                del self._unseen[option]
        if self._unseen:
            if len(self._fields) < _FIELDS_LISTED:
                self._fields |= dict.fromkeys(_fields_of(record))
            self._records += 1
            if self._records == limits.RECORDS_WITHOUT_FIELD:
                self.finish()

    def finish(self) -> None:
        if self._records and self._unseen:
            option, name = next(iter(self._unseen.items()))
            raise no_such_field(self._path, option, name, list(self._fields))


class Collector:
    """Gathers the texts of records into batches."""

    def __init__(self, reading: Reading, policy: ErrorPolicy) -> None:
        self._reading = reading
        self._policy = policy
        self._texts: dict[str, list[bytes]] = {}
        self.numbers: dict[str, list[int]] = {}
        """By group, the line or row that each text came from."""
        self.size = 0

    def add(self, record: object, number: int) -> None:
        field, group_by = self._reading.field, self._reading.group_by
        values = [record] if type(record) is str else values_at(record, _path_in(record, field))
        if values and values[0] is _MISSING and all(value is _MISSING for value in values):
            fields = _listed(list(dict.fromkeys(_fields_of(record))))
            reason, detail = f"a record with no field {field!r}", f"its fields are: {fields}"
            self._policy.reject(number, reason, detail, "Give every record that field")
            return
        groups = values_at(record, group_by) if group_by else [None]
        group = group_name(groups[0]) if len(groups) == 1 else None
        if group is None:
            reason = f"{group_by!r} is not one string, integer or boolean"
            self._policy.reject(number, reason, remedy="Change `group_by`")
            return
        texts = [text for value in values if (text := self._encode(value, number)) is not None]
        if len(texts) > 1 and self._reading.join is not None:
            texts = [self._reading.join.encode().join(texts)]
        elif len(texts) > 1 and self._reading.needs_join:
            raise needs_join(self._policy.place(number), self._reading)
        for text in filter(None, texts):
            self._texts.setdefault(group, []).append(text)
            self.numbers.setdefault(group, []).append(number)
            self.size += len(text)

    def drain(self) -> Iterator[Batch]:
        """Hand over the gathered texts as one batch for each group, and start again."""
        texts, self._texts, self.numbers, self.size = self._texts, {}, {}, 0
        return (Batch(Strings.of(items), group) for group, items in texts.items())

    def _encode(self, value: object, number: int) -> bytes | None:
        """The value as UTF-8, which is empty if it is skipped. None if the value is no text."""
        if isinstance(value, str):
            try:
                return value.encode()
            except UnicodeEncodeError as error:
                detail = f"holds the lone surrogate \\u{ord(value[error.start]):04x}"
                if self._policy.bad_text([number], detail):
                    wide = value.encode("utf-16-le", "surrogatepass")
                    return wide.decode("utf-16-le", "replace").encode()
                return b""
        if isinstance(value, bytes):
            return self._policy.validate(Strings.of([value]), [number])[0]
        if value is _MISSING or is_null(value):
            self._policy.note("skipped", NO_TEXT, [number])
        else:
            inner = ", ".join(list(_fields_of(value))[:_FIELDS_LISTED])
            detail = f"it has the fields {inner}" if inner else f"it is {repr(value)[:40]}"
            reason = f"{self._reading.field!r} is not text"
            self._policy.reject(number, reason, detail, "Change `field`")
        return None


def read_records(
    records: Iterable[tuple[int, object]],
    reading: Reading,
    policy: ErrorPolicy,
    batch_bytes: int = BATCH_BYTES,
) -> Iterator[Batch]:
    """The documents of some records, each given as its line or row number and its value."""
    check, collector = FieldCheck(policy.path, reading), Collector(reading, policy)
    lacking: tuple[object, int] | None = None
    for number, record in records:
        try:
            if not check.is_satisfied:
                check.see(record)
                if not check.has_field and policy.on_error == "fail":
                    lacking = lacking or (record, number)
            if lacking is None:
                collector.add(record, number)
            elif check.is_satisfied:
                # Until now the mistake might have been in the config, which `check` would report.
                collector.add(*lacking)
        except RecursionError:
            policy.reject(number, "a record that holds itself, or is nested too deeply")
        if collector.size >= batch_bytes:
            yield from collector.drain()
    check.finish()
    yield from collector.drain()


def _path_in(record: object, field: str) -> str:
    """The path to the text. It is empty for a bare value or a list of bare values."""
    items = record if isinstance(record, list | tuple) else [record]
    return field if any(isinstance(item, Mapping) for item in items) else ""


def _fields_of(value: object, prefix: str = "") -> Iterator[str]:
    """The dotted paths of a record's innermost fields."""
    if isinstance(value, list | tuple) and value:
        yield from _fields_of(value[0], prefix)
    elif isinstance(value, Mapping) and value:
        for key, inner in value.items():
            yield from _fields_of(inner, f"{prefix}{key}.")
    elif prefix:
        yield prefix[:-1]
