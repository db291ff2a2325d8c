"""What was different when two tokenizers were made: their options and their sources."""

from collections.abc import Mapping
from typing import Any, Literal

from isotok.common.frozen import frozen_value
from isotok.config import Config
from isotok.config.section import Section
from isotok.config.sources import Source
from isotok.inspection.records import Provenance, RecordedRun, SourceContent

_PIPELINE = ("normalizer", "pre_tokenizer", "post_processor", "decoder", "truncation", "padding")
# These keys either cannot shape the result, or are compared through the files that they produce.
_NOT_OPTIONS = {
    "corpus", "run", "output", "like", "vocab_size", "special_tokens", "added_tokens", "roles",
    "chat_template", "tokenizer_config", *_PIPELINE,
}  # fmt: skip
_PLACES = {"extend.base", "parity.text"}


@frozen_value
class OptionChange:
    key: str
    a: Any
    """None if the option is absent or at its default."""
    b: Any


@frozen_value
class SourceChange:
    source: str
    group: str
    change: Literal["only in a", "only in b", "content", "options"]
    a: dict[str, Any] | None
    """The documents, bytes and content hash."""
    b: dict[str, Any] | None
    options: list[OptionChange]


def changed_options(a: Provenance, b: Provenance) -> list[OptionChange]:
    """The options that differ. An option is compared only if both sides would have recorded it."""

    def options(side: Provenance) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if a.record and b.record and side.record:
            given = _not_at_default(side.record.config, Config)
            found |= {key: given[key] for key in given if key not in _NOT_OPTIONS}
        if a.manifest and b.manifest:
            resolved = side.manifest["options"]
            found |= {key: resolved[key] for key in resolved if key not in _NOT_OPTIONS}
        return found | _options_in_files(side)

    return [change for change in _changes(options(a), options(b)) if change.key not in _PLACES]


def changed_sources(a: RecordedRun, b: RecordedRun) -> list[SourceChange]:
    """The sources and groups that differ.

    Content hashes are taken over words. If the runs split text differently, only sizes count.
    """
    by_hash = a.pipeline is not None and a.pipeline == b.pipeline

    def differ(one: SourceContent | None, other: SourceContent | None) -> bool:
        if not one or not other:
            return True
        is_resized = (one.documents, one.bytes) != (other.documents, other.bytes)
        return is_resized or (by_hash and one.content_hash != other.content_hash)

    changes = []
    for left, right in _paired(a, b):
        one, other = (None if n is None else r.inputs[n] for r, n in ((a, left), (b, right)))
        if left is None or right is None:
            changes.append(_change(one, other))
            continue
        options = _changes(_source_options(a, left), _source_options(b, right))
        if options or differ(one, other):
            changes.append(_change(one, other, options, differ(one, other)))
        ours, theirs = _groups(a, left), _groups(b, right)
        for name in sorted(ours.keys() | theirs.keys()) if ours and theirs else ():
            if differ(ours.get(name), theirs.get(name)):
                changes.append(_change(ours.get(name), theirs.get(name)))
    if a.other_inputs is not None and b.other_inputs is not None:
        for input in _changes(a.other_inputs, b.other_inputs):
            if input.a and input.b and (by_hash or input.key in _PLACES):
                hashes = {"content_hash": input.a}, {"content_hash": input.b}
                changes.append(SourceChange(input.key, "", "content", *hashes, []))
    return changes


def _paired(a: RecordedRun, b: RecordedRun) -> list[tuple[int | None, int | None]]:
    """Match the sources by name, then by content, and what is left in order."""
    left, right = dict(enumerate(a.inputs)), dict(enumerate(b.inputs))
    pairs: dict[int, int] = {}
    for keys in (("source", "content_hash"), ("source",), ("content_hash", "bytes"), ()):
        for number, one in list(left.items()):
            for match, other in right.items():
                if all(getattr(one, key) == getattr(other, key) for key in keys):
                    pairs[number] = match
                    del left[number], right[match]
                    break
    return [*sorted(pairs.items()), *((n, None) for n in left), *((None, n) for n in right)]


def _change(
    a: SourceContent | None,
    b: SourceContent | None,
    options: list[OptionChange] | None = None,
    has_other_content: bool = True,
) -> SourceChange:
    sides = [side for side in (a, b) if side]
    name = " -> ".join(dict.fromkeys(side.source for side in sides))
    one, other = (side.model_dump(exclude={"source", "group"}) if side else None for side in (a, b))
    if a and b:
        kind: Any = "content" if has_other_content else "options"
    else:
        kind = "only in a" if a else "only in b"
    return SourceChange(name, sides[0].group, kind, one, other, options or [])


def _groups(record: RecordedRun, source: int) -> dict[str, SourceContent]:
    name = record.inputs[source].source
    return {one.group: one for one in record.groups if one.source == name and one.group}


def _source_options(record: RecordedRun, source: int) -> dict[str, Any]:
    given = _not_at_default(record.options_of(source), Source)
    return {key: given[key] for key in given if key not in ("path", "name")}


def _not_at_default(given: Mapping[str, Any], section: type[Section]) -> dict[str, Any]:
    """The keys that are not at their defaults. Values are compared as text, in their JSON form."""

    def is_default(key: str) -> bool:
        default = section.default(key)
        return str(given[key]) == str(list(default) if isinstance(default, tuple) else default)

    return {key: given[key] for key in given if not is_default(key)}


def _options_in_files(side: Provenance) -> dict[str, Any]:
    file = side.tokenizer.parsed
    shown_elsewhere = {"added_tokens_decoder", "chat_template", *(f"{r}_token" for r in file.roles)}
    return {key: file.document.get(key) for key in _PIPELINE} | {
        "model": {key: file.model[key] for key in file.model if key not in ("vocab", "merges")},
        "vocab_size": len(side.tokenizer),
        "roles": file.roles,
        "chat_template": file.chat_template,
        "tokenizer_config": {k: file.config[k] for k in file.config if k not in shown_elsewhere},
    }


def _changes(a: Any, b: Any, key: str = "") -> list[OptionChange]:
    """The differences between two nested values, each under its full dotted key."""
    if a == b:
        return []
    if all(isinstance(side, list) and side and isinstance(side[0], dict) for side in (a, b)):
        a, b = dict(enumerate(a)), dict(enumerate(b))
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return [OptionChange(key, a, b)]
    return [
        change
        for name in sorted(a.keys() | b.keys())
        for change in _changes(a.get(name), b.get(name), f"{key}.{name}" if key else name)
    ]
