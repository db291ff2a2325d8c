"""A hash of what a pipeline counts. Stored counts carry it, so it must never change."""

import json
from collections.abc import Iterable, Iterator

import xxhash

from isotok.text.added import AddedToken
from isotok.text.specs import Spec
from isotok.text.splits import byte_level_split

_VERSION = 1


def fingerprint(
    normalizers: list[Spec], splits: list[Spec], added: Iterable[AddedToken], adds_split: bool
) -> str:
    parts = [part for spec in splits for part in _canonical(spec)]
    # Words are counted before the last map from bytes to characters.
    if parts[-1:] == ["spell bytes"]:
        parts.pop()
    tokens = {(t.content, t.normalized, t.lstrip, t.rstrip, t.single_word) for t in added}
    meaning = [_VERSION, normalizers, parts, sorted(tokens), adds_split]
    return xxhash.xxh3_128_hexdigest(json.dumps(meaning, sort_keys=True).encode())


def _canonical(spec: Spec) -> Iterator[object]:
    """One canonical form for a split that published files write in several ways."""
    if spec["type"] == "ByteLevel":
        if spec["add_prefix_space"]:
            yield "prefix a space"
        if spec["use_regex"]:
            yield byte_level_split("gpt2")["pretokenizers"][0]
        yield "spell bytes"
    elif pattern := spec.get("pattern", {}).get("Regex"):
        yield spec | {"pattern": {"Regex": pattern.replace("\r\n", r"\r\n")}}
    else:
        yield spec
