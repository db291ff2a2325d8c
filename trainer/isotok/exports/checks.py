"""Conditions on the trained vocabulary that several exports share."""

from itertools import pairwise

import numpy as np

from isotok.byte_level import ALPHABET, FALLBACK_TOKENS, unspell
from isotok.exports.requirements import Refusal
from isotok.models.formats import build_encoder, merged
from isotok.strings import Strings
from isotok.tokenizer_file.loaded import Loaded


def tokens_in_id_order(loaded: Loaded) -> list[str]:
    tokens = loaded.lexicon.tokens
    try:
        return [tokens[id] for id in range(len(tokens))]
    except KeyError as gap:
        raise Refusal(f"it numbers tokens by their place, and no token has id {gap}.") from None


def ordinary_tokens(loaded: Loaded) -> dict[str, int]:
    """Those that the model finds in text: not added, unknown or fallback tokens."""
    lexicon, model = loaded.lexicon, loaded.document["model"]
    others = {token.content for token in lexicon.added} | {lexicon.unknown}
    others.update(FALLBACK_TOKENS if model.get("byte_fallback") else ())
    return {token: id for token, id in lexicon.ids.items() if token not in others}


def require_all_bytes(loaded: Loaded) -> None:
    spellings = ALPHABET if loaded.pipeline.byte_level else FALLBACK_TOKENS
    for byte, token in enumerate(spellings):
        if token not in loaded.lexicon.ids:
            raise Refusal(f"it needs a token for every byte, and 0x{byte:02X} has none.")


def require_ids_in_merge_order(loaded: Loaded) -> None:
    ids, ordinary = loaded.lexicon.ids, ordinary_tokens(loaded)
    results = merged(loaded.document["model"])
    for earlier, later in pairwise(results):
        if ids[earlier] > ids[later]:
            raise Refusal(
                f"it merges in the order of the ids, but {earlier!r} (id {ids[earlier]}) "
                f"is merged before {later!r} (id {ids[later]})."
            )
    for token in results:
        if token not in ordinary:
            raise Refusal(f"it cannot reach the added token {token!r} by merging.")


def require_reachable(loaded: Loaded) -> None:
    """Programs that look tokens up by their text agree with a list of merges only if so."""
    byte_level = loaded.pipeline.byte_level
    tokens = ordinary_tokens(loaded)
    encoder = build_encoder(loaded.document["model"] | {"ignore_merges": False}, byte_level)
    words = Strings.of((unspell(token) or b"") if byte_level else token for token in tokens)
    ids, first = encoder.encode(words, np.full(len(words), -1, np.int32), None)
    for (token, id), (start, stop) in zip(tokens.items(), pairwise(first.tolist()), strict=True):
        if ids[start:stop].tolist() != [id]:
            raise Refusal(
                f"it finds tokens by their text, but the merges never make {token!r}. "
                "`isotok prune` removes such tokens."
            )
