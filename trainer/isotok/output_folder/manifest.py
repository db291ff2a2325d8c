"""`manifest.json`: what shaped the result, and the hash of each file.

It holds no path, time or software version, so its bytes are the same on every run.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from isotok.tokenizer_file.writing import to_json

MANIFEST = "manifest.json"
RUN_RECORD = "run.json"
FORMAT = "isotok-manifest"
FORMAT_VERSION = 2
"""Version 1 differs only in `word_table_xxh3`, which there is the table's `canonical_hash`."""
RUN_FORMAT = "isotok-run"
RUN_VERSION = 2
"""In version 1, `forbidden_tokens` is a list, and tokens could be private by default."""

_ADDED = "added_exports"


def with_manifest(
    files: Mapping[str, bytes], options: Mapping[str, Any], table_fingerprint: str | None
) -> dict[str, bytes]:
    """The files with a new manifest that lists them. An old manifest or `run.json` is dropped."""
    listed = {name: files[name] for name in sorted(files) if name not in (MANIFEST, RUN_RECORD)}
    manifest = {
        "format": FORMAT,
        # Without a word table, the versions are the same, and more releases read the first.
        "format_version": FORMAT_VERSION if table_fingerprint else 1,
        "options": with_forbidden_hashed(options),
        "word_table_xxh3": table_fingerprint,
        "files": {name: sha256(content) for name, content in listed.items()},
    }
    return listed | {MANIFEST: to_json(manifest)}


def as_version_1(manifest: bytes, canonical_hash: str) -> bytes:
    """The manifest as releases up to 0.2.0 wrote it, given the hash that they took of its table."""
    return to_json(json.loads(manifest) | {"format_version": 1, "word_table_xxh3": canonical_hash})


def with_forbidden_hashed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with `{"sha256": ...}` in place of a list of `forbidden_tokens`.

    The list is private. Its hash shows whether two runs had the same entries, in any order.
    """
    entries = options.get("forbidden_tokens")
    if not (entries and isinstance(entries, list)):
        return dict(options)
    written = [entry if isinstance(entry, dict) else {"text": entry} for entry in entries]
    lines = {json.dumps([kind, text]) for one in written for kind, text in one.items() if text}
    return {**options, "forbidden_tokens": {"sha256": sha256("\n".join(sorted(lines)).encode())}}


def with_exports(manifest: bytes, files: Mapping[str, bytes]) -> bytes:
    """A manifest that also lists the files that `isotok export` adds to its folder."""
    data = json.loads(manifest)
    if added := {*added_exports(manifest), *(files.keys() - data["files"].keys())}:
        data[_ADDED] = sorted(added)
    hashes = data["files"] | {name: sha256(content) for name, content in files.items()}
    return to_json(data | {"files": dict(sorted(hashes.items()))})


def added_exports(manifest: bytes) -> list[str]:
    """The listed files that `isotok export` added after the run."""
    listed = listed_files(manifest) or {}
    added = json.loads(manifest).get(_ADDED) if listed else None
    return [name for name in listed if isinstance(added, list) and name in added]


def parsed(manifest: bytes) -> dict[str, Any]:
    """A manifest's content. If this release cannot read it, that is only empty `options`."""
    data = json.loads(manifest) if listed_files(manifest) else {}
    return data if isinstance(data.get("options"), dict) else {"options": {}}


def lasting_options(files: Mapping[str, bytes]) -> dict[str, Any]:
    """The options of a folder's manifest that still hold once it is edited or pruned."""
    required = parsed(files.get(MANIFEST, b""))["options"].get("required_tokens")
    return {"required_tokens": required} if required else {}


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def listed_files(manifest: bytes) -> dict[str, str] | None:
    """The hash of each file by name, or None if this release cannot read the manifest."""
    try:
        data = json.loads(manifest)
    except (ValueError, RecursionError):
        return None
    match data:
        case {"format": str(kind), "format_version": int(version), "files": dict(files)}:
            if kind == FORMAT and version <= FORMAT_VERSION and all(map(is_plain_name, files)):
                return files
    return None


def is_plain_name(name: str) -> bool:
    """Whether a file name stays inside its folder."""
    return all(part.strip(".") for part in name.split("/")) and not {"\\", "\0"} & set(name)
