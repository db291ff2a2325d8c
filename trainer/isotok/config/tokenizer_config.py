"""The config's `tokenizer_config`: any keys that JSON can hold and transformers can load."""

import json
from decimal import Decimal
from typing import Annotated, Any

from isotok.common.validation import after
from isotok.errors import shown
from isotok.tokenizer_file.tokenizer_config import MORE_SPECIAL, ROLES

USUAL_KEYS = (
    "add_bos_token", "add_eos_token", "clean_up_tokenization_spaces", "model_input_names",
    "model_max_length", "padding_side", "split_special_tokens", "tokenizer_class",
    "truncation_side",
)  # fmt: skip
_SET_ELSEWHERE = {
    "added_tokens_decoder": "special_tokens and added_tokens",
    "chat_template": "chat_template",
    **{f"{role}_token": f"roles.{role}" for role in ROLES},
}


def _checked(keys: dict[str, Any]) -> dict[str, Any]:
    for key, value in keys.items():
        if key in _SET_ELSEWHERE:
            raise ValueError(f"{key} is set by {_SET_ELSEWHERE[key]}, at the top level")
        if value is not None and (wanted := _wanted(key, value)):
            raise ValueError(f"{key} must be {wanted}, not {shown(value)}")
    try:
        text = json.dumps(keys, sort_keys=True, allow_nan=False, default=_as_float)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"JSON cannot hold this ({error})") from None
    return dict(json.loads(text))


def _wanted(key: str, value: object) -> str | None:
    if key in ("padding_side", "truncation_side") and value not in ("left", "right"):
        return "left or right"
    if key == "model_max_length" and not (type(value) is int and value > 0):
        return "a whole number above 0"
    is_texts = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    if key in ("model_input_names", MORE_SPECIAL) and not is_texts:
        return "a list of texts"
    return None


def _as_float(value: object) -> float:
    if not isinstance(value, Decimal):
        raise TypeError(f"it has a {type(value).__name__}")
    return float(value)


TokenizerConfig = Annotated[dict[str, Any], after(_checked)]
