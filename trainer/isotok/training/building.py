"""From a learned vocabulary to the files of one output folder."""

import re
from dataclasses import replace
from typing import Any

from isotok.config import Recipe
from isotok.formats import exports, gguf_converter
from isotok.formats.transformers.inheriting import Warn, inherit, warn_of_copies
from isotok.models.options import Vocabulary
from isotok.output_folder.manifest import with_manifest
from isotok.progress import warn
from isotok.text import post_processors
from isotok.text.specs import flatten
from isotok.tokenizer_file import TokenizerFile, tokenizer_config
from isotok.tokenizer_file.tokenizer_config import MORE_SPECIAL, PLAIN_CLASS
from isotok.training.manifest_options import described_options
from isotok.training.numbering import NEW_IDS, Numbering, new_ids, number_tokens

NO_LENGTH_LIMIT = int(1e30)
"""The `model_max_length` that transformers writes when the model's limit is unknown."""
_SLOT = re.compile(r"<\|reserved_\d+\|>")


def build(
    recipe: Recipe, vocabulary: Vocabulary, size: int, table_fingerprint: str
) -> dict[str, bytes]:
    """The files of one size by name: the tokenizer files, the exports and the manifest."""
    numbering = number_tokens(recipe, vocabulary, size)
    warn_once = warn if size == recipe.sizes[-1] else _ignore
    tokenizer = assemble(recipe, numbering, warn_once)
    files = tokenizer.to_files() | exports.render_possible(recipe.config.export, tokenizer)
    if recipe.original:
        warn_of_copies(recipe.original, files, warn_once)
    if recipe.base:
        files[NEW_IDS] = new_ids(recipe, recipe.base, numbering)
    return with_manifest(files, described_options(recipe, size), table_fingerprint)


def _ignore(message: str) -> None:
    pass


def assemble(recipe: Recipe, numbering: Numbering, on_warning: Warn = _ignore) -> TokenizerFile:
    specs = {
        "normalizer": recipe.normalizer,
        "pre_tokenizer": recipe.pre_tokenizer,
        "post_processor": post_processors.with_ids(recipe.post_processor, numbering.ids),
        "decoder": recipe.decoder,
    }
    type_ids = ["token_type_ids"] if _marks_the_second_sequence(recipe) else []
    settings = {
        "model_input_names": ["input_ids", *type_ids, "attention_mask"],
        "model_max_length": NO_LENGTH_LIMIT,
    }
    config = tokenizer_config.new_config(recipe.roles, settings)
    model = _model(recipe, numbering)
    model |= {key: value for key, value in recipe.model_settings.items() if key not in model}
    tokenizer = TokenizerFile.assemble(
        model, numbering.given, numbering.ids, specs, config, recipe.chat_template
    )
    if recipe.original:
        tokenizer = inherit(tokenizer, recipe.original, on_warning)
    if recipe.chat_template is None and "chat_template" in recipe.config.given():
        tokenizer = replace(tokenizer, more_templates={})
    return replace(tokenizer, config=_final_config(recipe, tokenizer))


def _final_config(recipe: Recipe, tokenizer: TokenizerFile) -> dict[str, Any]:
    """The content of tokenizer_config.json. The user's `tokenizer_config` keys come last."""
    config = dict(tokenizer.config)
    if unnamed := _new_special_tokens(recipe):
        config[MORE_SPECIAL] = [*config.get(MORE_SPECIAL, ()), *unnamed]
    if "extra_ids" in config:  # T5's class refuses any other number.
        config["extra_ids"] = sum("<extra_id_" in str(t) for t in config.get(MORE_SPECIAL, ()))
    # transformers 4 overwrites this option of a lone ByteLevel with the config's, or with false.
    split = recipe.pre_tokenizer or {}
    if "add_prefix_space" in split and (
        split["add_prefix_space"] or config.get("add_prefix_space")
    ):
        config["add_prefix_space"] = split["add_prefix_space"]
    given = recipe.config.tokenizer_config or {}
    if (config | given).get("tokenizer_class") == PLAIN_CLASS:  # Other classes act on these keys.
        config |= gguf_converter.settings(tokenizer)
    present = {
        *(token.content for token in recipe.tokens),
        *(recipe.base.ids if recipe.base else ()),
    }
    for key, token in tokenizer_config.named_tokens(given):
        if token not in present:
            message = f"transformers would give {token!r} a new id. Add it to special_tokens."
            raise recipe.config.error(("tokenizer_config", key), message)
    removed = [key for key, value in given.items() if value is None]
    config = tokenizer_config.new_config({}, config | given)
    return {key: value for key, value in config.items() if key not in removed}


def _new_special_tokens(recipe: Recipe) -> list[str]:
    """The special tokens that have no role, are not inherited, and are not reserved slots."""
    known = {*recipe.roles.values(), *(recipe.original.ids if recipe.original else ())}
    special = (token.content for token in recipe.tokens if token.special)
    return [token for token in special if token not in known and not _SLOT.fullmatch(token)]


def _marks_the_second_sequence(recipe: Recipe) -> bool:
    """Whether the model takes type ids. GPT-like templates may set them too, but have no `sep`."""
    return "sep" in recipe.roles and any(
        processor["type"] == "BertProcessing"
        or any(body["type_id"] for item in processor.get("pair", ()) for body in item.values())
        for processor in flatten(recipe.post_processor)
    )


def _model(recipe: Recipe, numbering: Numbering) -> dict[str, Any]:
    unknown, settings = recipe.roles.get("unk"), recipe.model_settings
    match recipe.format:
        case "BPE":
            return {
                "type": "BPE",
                "dropout": settings.get("dropout"),
                "unk_token": None if recipe.byte_level else unknown,
                "continuing_subword_prefix": recipe.prefix or None,
                "end_of_word_suffix": recipe.suffix or None,
                "fuse_unk": settings.get("fuse_unk", recipe.byte_fallback),
                "byte_fallback": recipe.byte_fallback,
                "ignore_merges": settings.get("ignore_merges", False),
                "vocab": numbering.ids,
                "merges": numbering.learned.merges or [],
            }
        case "WordPiece":
            return {
                "type": "WordPiece",
                "unk_token": unknown,
                "continuing_subword_prefix": recipe.prefix,
                "max_input_chars_per_word": settings.get("max_input_chars_per_word", 100),
                "vocab": numbering.ids,
            }
        case "Unigram":
            return {
                "type": "Unigram",
                "unk_id": numbering.ids[unknown] if unknown else None,
                "byte_fallback": recipe.byte_fallback,
                "vocab": numbering.pieces,
            }
        case "WordLevel":
            return {"type": "WordLevel", "unk_token": unknown, "vocab": numbering.ids}
