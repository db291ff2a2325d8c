"""Which id each token has, by the rule that `tokenizers` and transformers follow."""

from collections.abc import Mapping

from isotok.errors import InputError
from isotok.progress import warn
from isotok.text.model_formats import entries_of
from isotok.tokenizer_file.parsing import Json

MAX_ID = 2**31 - 1


def assign_ids(document: Json) -> dict[str, int]:
    """Each token's id. An added token that the model lacks gets the next, whatever it states."""
    ids = dict(entries_of(document["model"]))
    next_id = len(document["model"]["vocab"])
    for entry in document["added_tokens"]:
        next_id = max(next_id, ids.setdefault(entry["content"], next_id) + 1)
    return ids


def tokens_by_id(document: Json, ids: Mapping[str, int]) -> dict[int, str]:
    """Each id's token. Refuses an id that two tokens share, and warns if an id moves."""
    model = document["model"]
    tokens = {id: token for token, id in entries_of(model)}
    if len(tokens) < len(model["vocab"]) or (
        tokens and not 0 <= min(tokens) <= max(tokens) <= MAX_ID
    ):
        tokens.clear()  # Go through them again, to name the fault.
        for token, id in entries_of(model):
            _claim(tokens, id, token)
    for entry in document["added_tokens"]:
        token, stated, id = entry["content"], entry["id"], ids[entry["content"]]
        if stated != id and tokens.get(id) != token:
            if stated in tokens:
                raise _shared_id(stated, tokens[stated], token)
            warn(
                f"The added token {token!r} gets id {id}, as in `tokenizers`, not {stated}. "
                "List it in the model's vocabulary too, to fix its id."
            )
        _claim(tokens, id, token)
    return {id: tokens[id] for id in sorted(tokens)}


def _claim(tokens: dict[int, str], id: int, token: str) -> None:
    if not 0 <= id <= MAX_ID:
        raise InputError(f"{token!r} has the id {id!r}. Ids are whole numbers from 0 to {MAX_ID}.")
    if tokens.setdefault(id, token) != token:
        raise _shared_id(id, tokens[id], token)


def _shared_id(id: int, first: str, second: str) -> InputError:
    return InputError(f"{first!r} and {second!r} both have id {id}. Give one of them another.")
