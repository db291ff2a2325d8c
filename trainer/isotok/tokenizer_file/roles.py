"""What the special tokens of an existing tokenizer are for."""

from collections.abc import Mapping
from typing import Any

from isotok.text.specs import flatten

PLAIN_CLASS = "PreTrainedTokenizerFast"
"""The class in transformers that assumes nothing, and that both 4 and 5 know by this name."""
UNKNOWN_SPELLINGS = ("<unk>", "[UNK]", "<UNK>", "<|unk|>", "[unk]", "<|unknown|>")

_USUAL_SPELLINGS = {
    "bos": ("<s>", "<bos>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|startoftext|>"),
    "eos": ("</s>", "<eos>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "<|endoftext|>"),
    "unk": UNKNOWN_SPELLINGS,
    "pad": ("<pad>", "[PAD]", "<|pad|>", "<｜▁pad▁｜>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "mask": ("[MASK]", "<mask>"),
}
ROLES = tuple(_USUAL_SPELLINGS)


def work_out_roles(
    document: Mapping[str, Any], config: Mapping[str, Any], in_document: Mapping[str, Any]
) -> dict[str, str]:
    """The roles that its files state. Older ones leave that to a class in transformers."""
    vocab = document["model"]["vocab"]
    added = {token["content"] for token in document["added_tokens"]}
    stated = {
        role: config.get(f"{role}_token") or in_document.get(f"{role}_token", in_document.get(role))
        for role in ROLES
    }
    roles = {role: _content(token) for role, token in stated.items() if token}
    if not roles and config.get("tokenizer_class") != PLAIN_CLASS:
        roles = _by_custom(document)
    model = document["model"]
    unknown = model.get("unk_token") if model.get("unk_id") is None else vocab[model["unk_id"]][0]
    roles |= {"unk": unknown} if unknown else {}
    return {
        role: token
        for role, token in sorted(roles.items())
        if token in added or token in (dict(vocab) if isinstance(vocab, list) else vocab)
    }


def _content(token: Any) -> str:
    return str(token["content"] if isinstance(token, dict) else token)


def _by_custom(document: Mapping[str, Any]) -> dict[str, str]:
    special = [token["content"] for token in document["added_tokens"] if token["special"]]
    roles = {
        role: token
        for role, spellings in _USUAL_SPELLINGS.items()
        for token in reversed(spellings)
        if token in special
    }
    if special == ["<|endoftext|>"]:
        roles["bos"] = special[0]
    for step in flatten(document["post_processor"]):
        match step:
            case {"cls": [cls, _], "sep": [sep, _]} | {
                "single": [{"SpecialToken": {"id": cls}}, _, {"SpecialToken": {"id": sep}}]
            }:
                roles = {"cls": cls, "sep": sep} | roles
    return roles
