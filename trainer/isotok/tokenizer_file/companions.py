"""What lies beside `tokenizer.json`: the roles of special tokens, settings, the chat template."""

from collections.abc import Mapping
from typing import Any

from isotok.text.specs import flatten

PLAIN_CLASS = "PreTrainedTokenizerFast"
"""The class in transformers that assumes nothing, and that both 4 and 5 know by this name."""
UNKNOWN_TOKENS = ("<unk>", "[UNK]", "<UNK>", "<|unk|>", "[unk]", "<|unknown|>")

_USUAL_TOKENS = {
    "bos": ("<s>", "<bos>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|startoftext|>"),
    "eos": ("</s>", "<eos>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<|endoftext|>"),
    "unk": UNKNOWN_TOKENS,
    "pad": ("<pad>", "[PAD]", "<|pad|>", "<｜▁pad▁｜>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "mask": ("[MASK]", "<mask>"),
}
ROLES = tuple(_USUAL_TOKENS)
# Not `tokenizer_class`: given a model's own class, transformers builds a pipeline of its own.
_SETTINGS = ("model_input_names", "model_max_length", "padding_side", "truncation_side")


def settings_in(config: Mapping[str, Any], *more: str) -> dict[str, Any]:
    """The keys of a `tokenizer_config.json` that a tokenizer derived from it inherits."""
    return {key: config[key] for key in (*more, *_SETTINGS) if key in config}


def new_config(roles: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The `tokenizer_config.json` that isotok writes."""
    return {
        "tokenizer_class": PLAIN_CLASS,
        **{f"{role}_token": token for role, token in sorted(roles.items())},
        "clean_up_tokenization_spaces": False,
        **settings,
    }


def with_roles(
    config: Mapping[str, Any], document: Mapping[str, Any], in_document: Mapping[str, Any]
) -> dict[str, Any]:
    """Another program's config, with each role's token as plain text under `<role>_token`.

    Older folders state no roles and leave them to a class in transformers, so those are guessed.
    """
    stated = {
        role: config.get(f"{role}_token") or in_document.get(f"{role}_token", in_document.get(role))
        for role in ROLES
    }
    roles = {r: str(t["content"] if isinstance(t, dict) else t) for r, t in stated.items() if t}
    if not roles and config.get("tokenizer_class") != PLAIN_CLASS:
        roles = _guess_roles(document)
    return {**config, **{f"{role}_token": token for role, token in roles.items()}}


def chat_template_in(config: dict[str, Any]) -> str | None:
    match config.get("chat_template"):
        case str(template) | {"default": str(template)}:
            return template
        case list(named):
            for entry in named:
                match entry:
                    case {"name": "default", "template": str(template)}:
                        return template
    return None


def _guess_roles(document: Mapping[str, Any]) -> dict[str, str]:
    special = [token["content"] for token in document["added_tokens"] if token["special"]]
    roles = {
        role: token
        for role, tokens in _USUAL_TOKENS.items()
        for token in reversed(tokens)
        if token in special
    }
    if special == ["<|endoftext|>"]:
        roles["bos"] = special[0]
    for processor in flatten(document["post_processor"]):
        match processor:
            case {"cls": [cls, _], "sep": [sep, _]} | {
                "single": [{"SpecialToken": {"id": cls}}, _, {"SpecialToken": {"id": sep}}]
            }:
                roles = {"cls": cls, "sep": sep} | roles
    return roles
