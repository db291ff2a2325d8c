"""`tokenizer_config.json`: the roles of special tokens, settings, and chat templates."""

from collections.abc import Iterator, Mapping
from typing import Any

from isotok.text.specs import flatten

PLAIN_CLASS = "PreTrainedTokenizerFast"
"""The class in transformers that assumes nothing, and that both 4 and 5 know by this name."""
UNKNOWN_TOKENS = ("<unk>", "[UNK]", "<UNK>", "<|unk|>", "[unk]", "<|unknown|>")
MORE_SPECIAL = "additional_special_tokens"
"""The key for special tokens that have no role."""
NAMED_SPECIAL = ("extra_special_tokens", "model_specific_special_tokens")
"""Keys that map a model's own roles, such as `image_token`, to tokens."""
DEFAULT_TEMPLATE = "default"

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
ROLE_KEYS = tuple(f"{role}_token" for role in ROLES)
_FIRST_KEYS = (
    "tokenizer_class", *sorted(ROLE_KEYS), "clean_up_tokenization_spaces", "model_input_names",
    "model_max_length", "padding_side", "truncation_side",
)  # fmt: skip
_ROBERTA_FAMILIES = (
    "Bart", "Camembert", "Longformer", "MBart", "MPNet", "Nllb", "Roberta", "XLMRoberta", "XLNet",
)  # fmt: skip


def new_config(roles: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The `tokenizer_config.json` that isotok writes, in one order of keys however it came."""
    config = {
        "tokenizer_class": PLAIN_CLASS,
        **{f"{role}_token": token for role, token in roles.items()},
        "clean_up_tokenization_spaces": False,
        **settings,
    }
    return {key: config[key] for key in (*_FIRST_KEYS, *sorted(config)) if key in config}


def family_of(config: Mapping[str, Any]) -> str:
    """The class that a config names, without its ending: "Llama" for LlamaTokenizerFast."""
    return str(config.get("tokenizer_class", "")).removesuffix("Fast").removesuffix("Tokenizer")


def mask_with_space(config: Mapping[str, Any]) -> str | None:
    """The mask token that RoBERTa's class and its relatives supply if the config names none.

    In transformers 4 that token takes in the space before it, whatever `tokenizer.json` says. So
    the config must go on leaving it unnamed.
    """
    return "<mask>" if family_of(config) in _ROBERTA_FAMILIES else None


def named_tokens(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A pair of key and token for each token that a config names."""
    for key, value in config.items():
        if key == MORE_SPECIAL and isinstance(value, list):
            tokens = value
        elif key in NAMED_SPECIAL and isinstance(value, dict):
            tokens = list(value.values())
        else:
            tokens = [value] if key.endswith("_token") else []
        yield from ((key, token) for token in tokens if isinstance(token, str))


def named_ids(config: Mapping[str, Any]) -> dict[str, list[int]]:
    """The ids under each key of a config that holds a token id or a list of them."""
    keys = (key for key in config if key.endswith(("_token_id", "_token_ids")))
    lists = {key: config[key] if isinstance(config[key], list) else [config[key]] for key in keys}
    return {key: ids for key, ids in lists.items() if all(type(id) is int for id in ids)}


def templates_in(value: object) -> dict[str, str]:
    """The chat templates by name, from any form that the key `chat_template` takes."""
    match value:
        case str():
            value = {DEFAULT_TEMPLATE: value}
        case list():
            value = {entry["name"]: entry["template"] for entry in value}
    pairs = value.items() if isinstance(value, dict) else ()
    return {name: text for name, text in pairs if isinstance(name, str) and isinstance(text, str)}


def guess_roles(document: Mapping[str, Any]) -> dict[str, str]:
    """Guess the roles from the usual spellings, for a tokenizer that states none."""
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
