"""Compares a run with the set in its folder: which sources stay, and which must be encoded."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from isotok import storage
from isotok.config.section import as_json
from isotok.config.sources import Source
from isotok.corpus import Corpus
from isotok.corpus.listing import Listing
from isotok.dataset import DataConfig
from isotok.errors import ConfigError, shown
from isotok.token_shards.formats import format_named
from isotok.token_shards.grouping import Grouping, folder_name
from isotok.token_shards.record import Origin, Record, StoredSource, TokenShard

_NOT_OF_DOCUMENTS = {"path", "name", "weight", "share", "balance", "group_by", "truncate"}
_MOST_NAMED = 10


@dataclass
class Member:
    """One source of the run, with its part of the set."""

    position: int
    """Its place in the config."""
    source: Source
    listing: Listing
    grouping: Grouping
    stored: StoredSource
    lost: list[TokenShard] = field(default_factory=list)
    """The stored shards with a file that is gone or has another size."""

    @property
    def is_read(self) -> bool:
        return bool(self.lost) or (self.source.weight != 0 and not self.stored.identity)

    def identity(self, settings: dict[str, Any]) -> str:
        return _digest([settings, self.stored.number, vars(self.stored.origin), self.grouping])


def compare(
    record: Record,
    settings: dict[str, Any],
    config: DataConfig,
    corpus: Corpus,
    output: str,
    overwrite: bool,
) -> list[Member]:
    """The run's sources, in the order in which they join the set.

    Raises ConfigError if stored shards would have to go, unless `overwrite` allows that.
    """
    if record.is_of_first_version and record.discarded and not overwrite:
        raise ConfigError(
            f"{output} holds a set of isotok 0.2.0, which cannot be resumed or added to. Give a "
            "new folder, or --overwrite to replace it."
        )
    stored, changes = record.sources, list(_changed_keys(record.settings, settings))
    if changes and record.shard_files and not overwrite:
        raise _refusal(output, changes, "encode every source again")
    members = [
        Member(
            position, source, listing, Grouping.of(source, config.balance), _new(source, listing)
        )
        for position, (source, listing) in enumerate(
            zip(config.sources, corpus.listings, strict=True)
        )
    ]
    matches, left = _match(members, [] if changes else stored)
    members.sort(key=lambda one: matches[one.position].number if one.position in matches else 2**32)
    changes = [f"{old.label} is no longer among the sources" for old in left if old.shards]

    is_exact = overwrite or not format_named(settings["format"]).takes_weights
    number, earlier = -1, list[str]()
    for member in members:
        new, old = member.stored, matches.get(member.position)
        new.number = number = old.number if old else number + 1
        new.folder = f"{number:02}-{folder_name(member.source.name or 'source')}"
        new.origin.after = list(earlier) if config.deduplicate else []
        earlier.append(_content(new.origin))
        if old and old.identity:
            if not (change := next(_changes(member, old, is_exact), None)):
                member.stored = replace(old, label=new.label, shards=[*map(replace, old.shards)])
            elif old.shards:
                changes.append(f"in {new.label}, {change}")
    if changes and not overwrite:
        raise _refusal(output, changes, "redo only what is named here")
    _find_lost(members, record, settings, output)
    return members


def _new(source: Source, listing: Listing) -> StoredSource:
    keys = as_json(source.to_keys(_NOT_OF_DOCUMENTS, keeps_defaults=False))
    files = {_name_of(file): _state_of(file) for file in listing.files}
    # Data in memory cannot be recognized, so it is like no other.
    return StoredSource(
        0, source.label, Origin(keys, files if source.path else {"": os.urandom(8).hex()}), ""
    )


def _match(
    members: list[Member], stored: list[StoredSource]
) -> tuple[dict[int, StoredSource], list[StoredSource]]:
    """Pair sources by content, and then by name. Gives the pairs, and the stored sources left."""
    matches: dict[int, StoredSource] = {}
    left = {old.number: old for old in stored}
    for key_of in (lambda one: _content(one.origin), lambda one: one.label):
        by_key: dict[str, list[int]] = {}
        for number, old in left.items():
            by_key.setdefault(key_of(old), []).append(number)
        for member in members:
            if member.position not in matches and (numbers := by_key.get(key_of(member.stored))):
                matches[member.position] = left.pop(numbers.pop(0))
    return matches, list(left.values())


def _changes(member: Member, old: StoredSource, is_exact: bool) -> Iterator[str]:
    """Why stored shards cannot serve. Unless `is_exact`, they may hold more than the blend uses."""
    source, grouping, origin = member.source, member.grouping, member.stored.origin
    if source.path is None:
        yield "the data is in memory, so it cannot be recognized"
    yield from _changed_keys(old.origin.keys, origin.keys)
    if origin.files != old.origin.files:
        for file in member.listing.files:
            if not (state := old.origin.files.get(_name_of(file))):
                yield f"{file.path} is new"
            elif not file.version:
                yield f"{file.path} has no ETag or time, so it may have changed"
            elif state != _state_of(file):
                yield f"{file.path} has been changed or touched"
        yield f"{len(old.origin.files) - len(origin.files):,} of the files are gone"
    if origin.after != old.origin.after:
        yield "the copies to drop depend on an earlier source that has changed"
    if old.group_by and source.group_by != old.group_by:
        yield f"`group_by` was {old.group_by!r}"
    if grouping.group_by and not old.group_by:
        yield "the groups now have weights, but were written together"
    wanted = {group for group in old.report.bytes if source.weight != 0 and grouping.keeps(group)}
    for group in sorted(wanted - {*old.written}):
        yield f"the group {shown(group)} had weight 0, and was not written"
    if is_exact or (wanted and not old.is_by_group):
        for group in sorted({*old.written} - wanted):
            yield f"the shards hold {f'the group {shown(group)}' if group else 'text'} of weight 0"
    if grouping.differ(wanted) and not old.is_by_group:
        yield "the groups now differ in weight, but were written together"


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            was, now = (shown(d[key]) if d.get(key) is not None else "unset" for d in (old, new))
            yield f"`{key}` was {was} and is now {now}"


def _refusal(output: str, changes: list[str], effect: str) -> ConfigError:
    more = f"; and {len(changes) - _MOST_NAMED:,} more" if len(changes) > _MOST_NAMED else ""
    return ConfigError(
        f"This run differs from the set in {output}: {'; '.join(changes[:_MOST_NAMED])}{more}. "
        f"Give a new folder, or --overwrite to {effect}."
    )


def _find_lost(
    members: list[Member], record: Record, settings: dict[str, Any], output: str
) -> None:
    discarded = set(record.discarded)
    sizes = {
        file.path.removeprefix(output).lstrip("/"): file.size
        for split in {shard.split for member in members for shard in member.stored.shards}
        for file in storage.list_files(storage.join(output, split))
    }
    for member in members:
        old = member.stored
        member.lost = [
            shard
            for shard in old.shards
            if any(
                sizes.get(f["path"]) != f["bytes"] or f["path"] in discarded for f in shard.files
            )
        ]
        # Under other weights the pieces may be others, so then the whole source is encoded.
        if member.lost and (member.identity(settings) != old.identity or member.source.weight == 0):
            member.stored, member.lost = (
                StoredSource(old.number, old.label, old.origin, old.folder),
                [],
            )


def _content(origin: Origin) -> str:
    return _digest([origin.keys, origin.files])


def _name_of(file: storage.File) -> str:
    path = file.path if storage.is_remote(file.path) else os.path.abspath(file.path)
    return xxh3_64_hexdigest(os.fsencode(path))


def _state_of(file: storage.File) -> str:
    """A file with no version can change unnoticed, so its state is like no other."""
    return xxh3_64_hexdigest(f"{file.size} {file.version or os.urandom(8).hex()}".encode())


def _digest(value: object) -> str:
    return xxh3_128_hexdigest(json.dumps(value, sort_keys=True, default=str).encode())
