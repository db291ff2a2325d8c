"""The manifest of a folder of token shards. It is the same on every run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from isotok.config.sources import Source
from isotok.dataset import Mixture
from isotok.dataset.mixture import GroupId
from isotok.token_shards.assignments import Receipts
from isotok.token_shards.options import ShardLayout
from isotok.token_shards.writing import TokenShard
from isotok.tokenizer import Tokenizer

FORMAT, VERSION = "isotok-token-shards", 1


def describe_settings(
    tokenizer: Tokenizer, layout: ShardLayout, shuffle: int | None, input_per_shard: int
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "tokenizer": {
            "name": layout.tokenizer_name,
            "fingerprint": tokenizer.fingerprint,
            "vocab_size": tokenizer.parsed.size,
        },
        "shard_format": layout.format,
        "dtype": layout.dtype,
        "end_token": layout.end_token,
        "ids_before": list(layout.before),
        "ids_after": list(layout.after),
        "parse_special_tokens": layout.parse_special_tokens,
        "shuffle": shuffle,
        "input_per_shard": input_per_shard,
    }


def describe_shards(
    splits: Mapping[str, Receipts], sources: Sequence[Source], mixture: Mixture
) -> dict[str, Any]:
    """The manifest's `splits`, `sources` and `shards`.

    Each document is written once, whatever its weight. A shard's `weight` is how often to sample
    that shard, within its split, to get the config's mixture.
    """
    described: dict[str, Any] = {"splits": {}, "sources": [], "shards": []}
    for split, receipts in splits.items():
        parts: dict[GroupId, list[TokenShard]] = defaultdict(list)
        for source, receipt in receipts:
            for shard in receipt.shards:
                parts[source, shard.group].append(shard)
        # A group may have all its documents held out, and then has no part in the mixture.
        factors = defaultdict(int, mixture.factors)
        total = sum(factors[key] * shard.tokens for key in parts for shard in parts[key]) or 1
        described["splits"][split] = _sizes([shard for own in parts.values() for shard in own])
        for (source, group), shards in sorted(parts.items()):
            factor, sizes = factors[source, group], _sizes(shards)
            owner = {"split": split, "source": source, "group": group}
            described["sources"].append(
                owner
                | {"name": sources[source].name, "folder": shards[0].prefix.rpartition("/")[0]}
                | sizes
                | {"repeats": factor / mixture.unit, "weight": factor * sizes["tokens"] / total}
            )
            described["shards"] += [
                owner
                | {"prefix": shard.prefix, **_sizes([shard])}
                | {"weight": factor * shard.tokens / total, "files": shard.files}
                for shard in sorted(shards, key=lambda shard: shard.prefix)
            ]
    return described


def _sizes(shards: list[TokenShard]) -> dict[str, int]:
    return {
        "documents": sum(shard.documents for shard in shards),
        "tokens": sum(shard.tokens for shard in shards),
    }
