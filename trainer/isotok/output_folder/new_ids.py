"""`new_ids.json`: the old ids behind each id that `extend` added, to start its embedding from."""

import json

from isotok.byte_level import FALLBACK_TOKENS
from isotok.config import Recipe
from isotok.output_folder.numbering import Numbering
from isotok.tokenizer_file import TokenizerFile

NEW_IDS = "new_ids.json"
FORMAT = "isotok-new-ids"
FORMAT_VERSION = 1


def new_ids(recipe: Recipe, base: TokenizerFile, numbering: Numbering) -> bytes:
    halves = {left + right: (left, right) for left, right in numbering.learned.merges or ()}
    old: dict[str, list[int]] = {}
    for token, id in numbering.ids.items():
        if token in base.ids:
            old[token] = [id]
        elif token in halves:
            old[token] = old[halves[token][0]] + old[halves[token][1]]
        else:
            stand_ins = _stand_ins(recipe, token) if len(token) == 1 else []
            old[token] = [base.ids[stand_in] for stand_in in stand_ins if stand_in in base.ids]
    rows = (
        f'"{numbering.ids[t]}": {json.dumps(ids)}' for t, ids in old.items() if t not in base.ids
    )
    heading = f'"format": "{FORMAT}", "format_version": {FORMAT_VERSION}'
    return ("{" + heading + ', "old_ids": {\n' + ",\n".join(rows) + "\n}}\n").encode()


def _stand_ins(recipe: Recipe, character: str) -> list[str]:
    """How the base encoded a character that it lacked."""
    if recipe.byte_fallback:
        return [FALLBACK_TOKENS[byte] for byte in character.encode()]
    return [recipe.roles["unk"]] if "unk" in recipe.roles else []
