"""From a learned vocabulary to the files of one output folder."""

from typing import Any

from isotok import exports
from isotok.config import Recipe
from isotok.models.options import Vocabulary
from isotok.output_folder.manifest import described_options, with_manifest
from isotok.output_folder.numbering import NEW_IDS, Numbering, new_ids, number_tokens
from isotok.progress import Progress
from isotok.text.specs import flatten
from isotok.tokenizer_file import TokenizerFile, companions, templates

NO_LENGTH_LIMIT = int(1e30)
"""What transformers writes when the limit, which belongs to the model, is not known."""


def build(
    recipe: Recipe, vocabulary: Vocabulary, size: int, table_fingerprint: str, progress: Progress
) -> dict[str, bytes]:
    """Each file's content by its name, the exports that the config asks for included."""
    numbering = number_tokens(recipe, vocabulary, size, progress)
    tokenizer = assemble(recipe, numbering)
    files = tokenizer.to_files() | exports.render_possible(
        recipe.config.export, tokenizer, progress
    )
    if recipe.base:
        files[NEW_IDS] = new_ids(recipe, recipe.base, numbering)
    return with_manifest(files, described_options(recipe, size), table_fingerprint)


def assemble(recipe: Recipe, numbering: Numbering) -> TokenizerFile:
    specs = {
        "normalizer": recipe.normalizer,
        "pre_tokenizer": recipe.pre_tokenizer,
        "post_processor": templates.with_ids(recipe.post_processor, numbering.ids),
        "decoder": recipe.decoder,
    }
    type_ids = ["token_type_ids"] if _marks_the_second_sequence(recipe) else []
    settings = {
        "model_input_names": ["input_ids", *type_ids, "attention_mask"],
        "model_max_length": NO_LENGTH_LIMIT,
        **recipe.tokenizer_config,
    }
    config = companions.new_config(recipe.roles, settings)
    model = _model(recipe, numbering)
    return TokenizerFile.assemble(
        model, numbering.given, numbering.ids, specs, config, recipe.chat_template
    )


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
                "dropout": None,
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
