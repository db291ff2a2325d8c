"""The manifest of a set of token shards, and its other small files."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from isotok.config.sources import Balance
from isotok.dataset.mixture import mix
from isotok.errors import InputError
from isotok.output_folder.manifest import MANIFEST, sha256
from isotok.token_shards.formats import TOKENIZER_COPY, Manifest, format_named
from isotok.token_shards.growth import Member
from isotok.token_shards.record import TokenShard
from isotok.tokenizer import Tokenizer

FORMAT, VERSION = "isotok-token-shards", 2

_SETTINGS = "dtype end_token ids_before ids_after parse_special_tokens shuffle input_per_shard"


def describe(
    tokenizer: Tokenizer,
    name: str,
    settings: Mapping[str, Any],
    members: Sequence[Member],
    balance: Balance | None,
) -> Manifest:
    """Make the manifest, which is the same on every run.

    Each document is written once, whatever its weight. A shard's `weight` is how often to
    sample that shard, within its split, to get the config's mixture.
    """
    manifest: Manifest = {
        "format": FORMAT,
        "version": VERSION,
        "tokenizer": {
            "name": name,
            "fingerprint": tokenizer.fingerprint,
            "vocab_size": tokenizer.parsed.size,
            "files": _listed(_copy_of(tokenizer)),
        },
        "shard_format": settings["format"],
        **{key: settings[key] for key in _SETTINGS.split()},
        "splits": {},
        "sources": [],
        "shards": [],
    }
    members = sorted(members, key=lambda member: member.position)
    factors, unit = _factors(members, balance)
    for split in ("train", "validation") if settings["holdout"] else ("train",):
        parts: dict[tuple[int, str], list[TokenShard]] = defaultdict(list)
        for member in members:
            for shard in member.stored.shards:
                if shard.split == split:
                    parts[member.position, shard.group].append(shard)
        total = sum(factors[key] * shard.tokens for key in parts for shard in parts[key]) or 1
        manifest["splits"][split] = _sizes([shard for own in parts.values() for shard in own])
        for (source, group), shards in parts.items():
            factor, sizes = factors[source, group], _sizes(shards)
            owner = {"split": split, "source": source, "group": group}
            folder = shards[0].prefix.rpartition("/")[0]
            manifest["sources"].append(
                owner
                | {"name": members[source].source.name, "folder": folder, **sizes}
                | {"repeats": factor / unit, "weight": factor * sizes["tokens"] / total}
            )
            manifest["shards"] += [
                owner
                | {"prefix": shard.prefix, **_sizes([shard])}
                | {"weight": factor * shard.tokens / total}
                | {"files": shard.files + _listed(_metadata(manifest, shard.prefix, shard.tokens))}
                for shard in shards
            ]
    return manifest


def small_files(output: str, manifest: Manifest, tokenizer: Tokenizer) -> dict[str, bytes]:
    """Every file of a set that holds no ids, by path. New weights or names change only these."""
    files = _copy_of(tokenizer)
    for shard in manifest["shards"]:
        files |= _metadata(manifest, shard["prefix"], shard["tokens"])
    files |= format_named(manifest["shard_format"]).set_metadata(output, manifest)
    return files | {MANIFEST: (json.dumps(manifest, indent=2) + "\n").encode()}


def _factors(
    members: Sequence[Member], balance: Balance | None
) -> tuple[Counter[tuple[int, str]], int]:
    """The factor of each source's folders, and the factor that stands for weight 1.

    A group whose documents are all held out has no part in the mixture, so its factor is 0.
    """
    weighed = [member for member in members if member.source.weight != 0]
    reports = [member.stored.report for member in weighed]
    mixture = mix([member.source for member in weighed], balance, reports)
    if not mixture.parts:
        raise InputError(
            "The corpus holds no text. Check its paths, `field`, and any options that select."
        )
    factors: Counter[tuple[int, str]] = Counter()
    for (number, group), factor in mixture.factors.items():
        key = weighed[number].position, group if weighed[number].stored.is_by_group else ""
        factors[key] = max(factors[key], factor)
    return factors, mixture.unit


def _copy_of(tokenizer: Tokenizer) -> dict[str, bytes]:
    return {f"{TOKENIZER_COPY}/{name}": content for name, content in tokenizer.files.items()}


def _metadata(manifest: Manifest, prefix: str, tokens: int) -> dict[str, bytes]:
    by_suffix = format_named(manifest["shard_format"]).shard_metadata(manifest, tokens)
    return {prefix + suffix: content for suffix, content in by_suffix.items()}


def _listed(files: Mapping[str, bytes]) -> list[dict[str, Any]]:
    return [{"path": p, "bytes": len(data), "sha256": sha256(data)} for p, data in files.items()]


def _sizes(shards: list[TokenShard]) -> dict[str, int]:
    return {
        "documents": sum(shard.documents for shard in shards),
        "tokens": sum(shard.tokens for shard in shards),
    }
