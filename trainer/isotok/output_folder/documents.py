"""What `tokenizer.json` and `tokenizer_config.json` say."""

from typing import Any

from isotok.config import Recipe
from isotok.output_folder.layout import Layout
from isotok.text import AddedToken
from isotok.text.specs import flatten
from isotok.tokenizer_file import templates
from isotok.tokenizer_file.roles import PLAIN_CLASS

Json = dict[str, Any]

NO_LENGTH_LIMIT = int(1e30)
"""What transformers writes when the limit, which belongs to the model, is not known."""


def tokenizer_document(recipe: Recipe, layout: Layout) -> Json:
    block = sorted(layout.block, key=lambda token: layout.ids[token.content])
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [added_entry(token, layout.ids[token.content]) for token in block],
        "normalizer": recipe.normalizer,
        "pre_tokenizer": recipe.pre_tokenizer,
        "post_processor": templates.with_ids(recipe.post_processor, layout.ids),
        "decoder": recipe.decoder,
        "model": _model(recipe, layout),
    }


def added_entry(token: AddedToken, id: int) -> Json:
    return {
        "id": id,
        "content": token.content,
        "single_word": token.single_word,
        "lstrip": token.lstrip,
        "rstrip": token.rstrip,
        "normalized": token.normalized,
        "special": token.special,
    }


def loader_config(recipe: Recipe) -> Json:
    """For transformers."""
    type_ids = ["token_type_ids"] if _marks_the_second_sequence(recipe) else []
    return {
        "tokenizer_class": PLAIN_CLASS,
        **{f"{role}_token": token for role, token in recipe.roles.items()},
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *type_ids, "attention_mask"],
        "model_max_length": NO_LENGTH_LIMIT,
        **recipe.loader_settings,
    }


def _marks_the_second_sequence(recipe: Recipe) -> bool:
    """As BERT does. Decoder models have such templates too, but take no type ids."""
    return "sep" in recipe.roles and any(
        step["type"] == "BertProcessing"
        or any(body["type_id"] for piece in step.get("pair", ()) for body in piece.values())
        for step in flatten(recipe.post_processor)
    )


def _model(recipe: Recipe, layout: Layout) -> Json:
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
                "vocab": layout.ids,
                "merges": layout.learned.merges or [],
            }
        case "WordPiece":
            return {
                "type": "WordPiece",
                "unk_token": unknown,
                "continuing_subword_prefix": recipe.prefix,
                "max_input_chars_per_word": settings.get("max_input_chars_per_word", 100),
                "vocab": layout.ids,
            }
        case "Unigram":
            return {
                "type": "Unigram",
                "unk_id": layout.ids[unknown] if unknown else None,
                "byte_fallback": recipe.byte_fallback,
                "vocab": list(zip(layout.ids, layout.scores, strict=True)),
            }
        case "WordLevel":
            return {"type": "WordLevel", "unk_token": unknown, "vocab": layout.ids}
