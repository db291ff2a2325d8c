"""What a run says at its end: what a model will read, and what to give the trainer."""

from collections.abc import Sequence

from isotok import storage
from isotok.common.formatting import visible
from isotok.progress import Progress, warn
from isotok.token_shards.formats import TOKENIZER_COPY, Manifest, blended, format_named
from isotok.tokenizer import Tokenizer

_MOST_ROWS = 40


def summarize(
    output: str, manifest: Manifest, tokenizer: Tokenizer, labels: Sequence[str], progress: Progress
) -> None:
    """`labels` names each source of the config."""
    format = format_named(manifest["shard_format"])
    if (
        not format.takes_weights
        and len({p["repeats"] for p in blended(manifest, "sources", "train")}) > 1
    ):
        warn(
            "llm.c reads every shard alike, so it will ignore the weights. To give it less of a "
            "source, set that source's `sample`."
        )
    for split, sizes in manifest["splits"].items():
        if sizes["documents"]:
            counts = "{tokens:,} tokens in {documents:,} documents".format(**sizes)
            progress.note(f"Wrote {storage.join(output, split)}: {counts}")
        else:
            warn("`holdout` set nothing aside. Raise it, or set `unit` for plain text.")
    before, after = (
        list(map(tokenizer.get_token, manifest[key])) for key in ("ids_before", "ids_after")
    )
    end, document = manifest["end_token"], " ".join(map(str, [*before, "TEXT", *after]))
    lines = [
        f"The end token is {end} (id {tokenizer.vocab[end]}). Each document is: {document}",
        *_table(manifest, labels),
        *format.usage(output, manifest),
    ]
    if storage.is_remote(output):
        copy = storage.join(output, TOKENIZER_COPY)
        lines.append(f"transformers cannot load {copy}: copy it to a disk, and name that instead.")
    for line in lines:
        progress.note(visible(line))


def _table(manifest: Manifest, labels: Sequence[str]) -> list[str]:
    parts = [part for part in manifest["sources"] if part["split"] == "train"]
    rows = [
        f"{part['tokens']:>17,}{part['weight']:>9.2%}  {labels[part['source']]}"
        + (f", group {part['group']}" if part["group"] else "")
        for part in parts[:_MOST_ROWS]
    ]
    if len(parts) > _MOST_ROWS:
        rows.append(f"The manifest has {len(parts) - _MOST_ROWS:,} more groups.")
    return [f"{'Tokens':>17}{'Weight':>9}  Source", *rows]
