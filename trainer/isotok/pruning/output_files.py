"""The output folder of a pruned tokenizer, with the map between its old and new ids."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from isotok.formats.transformers.inheriting import inherit, warn_of_copies
from isotok.output_folder.manifest import lasting_options, with_manifest
from isotok.progress import warn
from isotok.text.model_formats import merged
from isotok.text.post_processors import with_ids
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG
from isotok.tokenizer_file.writing import to_json

ID_MAP = "id_map.json"
FORMAT = "isotok-id-map"
FORMAT_VERSION = 1
NAMES = (TOKENIZER, TOKENIZER_CONFIG, CHAT_TEMPLATE, ID_MAP)


def pruned_files(base: Tokenizer, kept: Iterable[int]) -> dict[str, bytes]:
    """The files of `base` with only the `kept` ids, in their order. Exports are not copied."""
    new_to_old = sorted(kept)
    new_ids = {old: new for new, old in enumerate(new_to_old)}
    id_map = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "old_to_new": [new_ids.get(old) for old in range(base.parsed.size)],
        "new_to_old": new_to_old,
    }
    ids = {token: new_ids[old] for token, old in base.vocab.items() if old in new_ids}
    pruned = replace(base.parsed, document=_document(base.parsed.document, ids, new_ids))
    files = inherit(pruned, base.parsed, warn).to_files() | {ID_MAP: to_json(id_map)}
    warn_of_copies(base.parsed, files, warn)
    options = {"pruned_from": base.fingerprint, "vocab_size": len(ids)}
    return with_manifest(files, options | lasting_options(base.files), None)


def _document(base: dict[str, Any], ids: dict[str, int], new_ids: dict[int, int]) -> dict[str, Any]:
    added = base["added_tokens"]
    return base | {
        "added_tokens": [token | {"id": ids[token["content"]]} for token in added],
        "post_processor": with_ids(base["post_processor"], ids),
        "model": base["model"] | _tables(base["model"], ids, new_ids),
    }


def _tables(model: dict[str, Any], ids: dict[str, int], new_ids: dict[int, int]) -> dict[str, Any]:
    if model["type"] == "Unigram":
        vocab = [entry for id, entry in enumerate(model["vocab"]) if id in new_ids]
        return {"vocab": vocab, "unk_id": new_ids.get(model.get("unk_id", -1))}
    kept = {t: ids[t] for t in sorted(ids, key=ids.__getitem__) if t in model["vocab"]}
    if model["type"] == "WordPiece":
        return {"vocab": kept}
    merges = zip(model["merges"], merged(model), strict=True)
    return {"vocab": kept, "merges": [pair for pair, made in merges if {*pair, made} <= ids.keys()]}
