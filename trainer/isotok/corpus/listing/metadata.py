"""Folders whose own metadata says which files are live. Each is read by it, or refused."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

from isotok import storage
from isotok.config.corpus_formats import holds_records
from isotok.corpus.listing.splits import several_parts
from isotok.corpus.listing.walking import Walk
from isotok.errors import InputError
from isotok.storage import File

# Few runs need these patterns, so they are not compiled at start-up.
_DELTA_COMMIT = r"\d{20}\.json"
_FRONT_MATTER = rb"(?s)\s*---\r?\n(.*?)\n---"
_UNREAD_LOGS = {".hoodie": "a Hudi table", "_spark_metadata": "the output of a Spark stream"}
_EXPORT = "Export its rows to Parquet in another folder, or pass them from Python."


def live_files(walk: Walk) -> list[File]:
    """The files of a walk, without those that the metadata beside them disowns."""
    files = walk.files
    for path in sorted(walk.folders):
        parent, name = os.path.split(path)
        if name == "_delta_log":
            files = _keeping(files, parent, _delta_files(parent))
        elif name in _UNREAD_LOGS:
            raise _unread(parent, _UNREAD_LOGS[name])
        elif name == "snapshots" and f"{parent}/blobs" in walk.folders:
            _refuse_hub_cache(parent, files)
    for path in sorted(path for path in walk.seen if path.endswith(".json")):
        parent, name = os.path.split(path)
        if name.endswith(".metadata.json") and parent.endswith("/metadata"):
            raise _unread(os.path.dirname(parent), "an Iceberg table")
        if name == "dataset_dict.json":
            files = _keeping(files, parent, _saved_split(path, files))
        elif name == "state.json" and f"{parent}/dataset_info.json" in walk.seen:
            with _parsing(path):
                entries = json.loads(storage.read_bytes(path))["_data_files"]
                files = _keeping(files, parent, {entry["filename"] for entry in entries})
    card = storage.join(walk.root, "README.md")
    if card in walk.seen and not walk.is_glob and any(holds_records(f.path) for f in files):
        files = _by_dataset_card(card, files)
    return files


def _keeping(files: list[File], folder: str, live: set[str]) -> list[File]:
    """The files outside a folder, and those inside it whose relative path is in `live`."""
    inside = f"{folder}/"
    return [f for f in files if not f.path.startswith(inside) or f.path[len(inside) :] in live]


def _unread(folder: str, kind: str) -> InputError:
    return InputError(f"{folder} is {kind}, so its files may hold deleted rows. {_EXPORT}")


@contextmanager
def _parsing(path: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} says which files beside it hold data, but it is damaged. Copy or download it "
            "again."
        ) from None


def _delta_files(table: str) -> set[str]:
    """Replay the log of a Delta table, and return the files of its latest version."""
    log = storage.list_files(f"{table}/_delta_log", lambda folder: False)
    commits = [
        file.path for file in log if re.fullmatch(_DELTA_COMMIT, os.path.basename(file.path))
    ]
    if not commits or int(commits[-1][-25:-5]) != len(commits) - 1:
        raise _unread(table, "a Delta table whose log has been shortened")
    live: dict[str, Any] = {}
    for commit in commits:
        with _parsing(commit):
            lines = storage.read_bytes(commit).splitlines()
            actions = [json.loads(line) for line in lines if line.strip()]
            # One commit may remove a file and add it again, with more of its rows deleted.
            for removed in filter(None, (action.get("remove") for action in actions)):
                live.pop(unquote(removed["path"]), None)
            for added in filter(None, (action.get("add") for action in actions)):
                live[unquote(added["path"])] = added.get("deletionVector")
    if any(live.values()):
        raise _unread(table, "a Delta table with deletion vectors")
    present = {file.path for file in storage.list_files(table, lambda f: "/_delta_log" not in f)}
    if lost := sorted(name for name in live if f"{table}/{name}" not in present):
        raise InputError(f"The Delta table {table} lists {lost[0]}, but lacks it. {_EXPORT}")
    return set(live)


def _refuse_hub_cache(cache: str, files: list[File]) -> None:
    """Refuse the hub's cache, which has each file as a blob and again in each snapshot."""
    parts = {
        "/".join([cache, *names[: 2 if names[0] == "snapshots" else 1]])
        for names in (file.path.removeprefix(f"{cache}/").split("/") for file in files)
        if names[0] in ("snapshots", "blobs")
    }
    if len(parts) > 1:
        raise InputError(
            f"{cache} is a folder of the hub's cache, which holds each file more than once. Give "
            f"one snapshot as the path: {', '.join(sorted(parts - {f'{cache}/blobs'}))}."
        )


def _saved_split(path: str, files: list[File]) -> set[str]:
    """The files of a saved `DatasetDict`, which must all be in one split."""
    folder = os.path.dirname(path)
    with _parsing(path):
        splits = [f"{folder}/{name}" for name in json.loads(storage.read_bytes(path))["splits"]]
    found = {split: [f for f in files if f.path.startswith(f"{split}/")] for split in splits}
    if len(listed := [split for split in splits if found[split]]) > 1:
        raise several_parts(folder, "splits", listed)
    return {file.path.removeprefix(f"{folder}/") for split in listed for file in found[split]}


def _by_dataset_card(card: str, files: list[File]) -> list[File]:
    """The files that the `configs` of a hub's dataset card name, which must be one split."""
    header = re.match(_FRONT_MATTER, storage.read_bytes(card))
    if not header or not re.search(rb"(?m)^configs:", header[1]):
        return files
    # Imported late, for a quick start on other folders.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    folder = os.path.dirname(card)
    with _parsing(card):
        try:
            configs = YAML(typ="safe", pure=True).load(header[1])["configs"]
        except YAMLError as error:
            raise ValueError from error
        # Older cards list only the names of their configs.
        parts = [part for c in configs if isinstance(c, dict) for part in _card_splits(c)]
        parts = [[storage.join(folder, glob.removeprefix("./")) for glob in p] for p in parts]
    found = {
        " and ".join(globs): own
        for globs in parts
        if (own := [file for file in files if any(_matches(file.path, folder, g) for g in globs)])
    }
    if len(found) > 1:
        raise several_parts(folder, "splits or subsets", list(found))
    return next(iter(found.values()), files)


def _card_splits(config: dict[str, Any]) -> list[list[str]]:
    """The globs of each split of a config, relative to the card."""
    entries = _as_list(config.get("data_files", "**"))
    splits = [_as_list(e["path"]) for e in entries] if isinstance(entries[0], dict) else [entries]
    return [[os.path.join(config.get("data_dir", ""), glob) for glob in s] for s in splits]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _matches(path: str, folder: str, glob: str) -> bool:
    name, glob = path.removeprefix(folder), glob.removeprefix(folder)
    is_deep_enough = "**" in glob or name.count("/") == glob.count("/")
    return is_deep_enough and fnmatchcase(name, glob.replace("**/", "*"))
