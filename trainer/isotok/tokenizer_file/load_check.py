"""Checks that the installed `tokenizers`, 0.23 or 1.x, loads a `tokenizer.json`.

That package is imported only where needed, to keep start-up fast.
"""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from isotok import _core
from isotok.tokenizer_file.writing import ROW_BREAK

_VOCAB = b',\n    "vocab": {\n      '
_MERGES = b'\n    },\n    "merges": [\n      '
_END = b"\n    ]\n  }\n}\n"


def refusal(tokenizer_json: bytes) -> str | None:
    """Why `tokenizers` refuses the file, or None if it loads."""
    import tokenizers

    try:
        tokenizer_class: Any = tokenizers.Tokenizer
        if is_strict():
            tokenizer_class.from_str(tokenizer_json.decode()).compile()
        else:
            tokenizer_class.from_buffer(_without_sound_tables(tokenizer_json))
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        return f"tokenizers {tokenizers.__version__} refuses it ({error})"
    return None


def _without_sound_tables(content: bytes) -> bytes:
    """The file with BPE's vocabulary and merges emptied, if they are sure to load, or else whole.

    For 262,144 tokens, `tokenizers` 0.23 would take 0.6 s and 215 MB to find that out.
    """
    vocab, merges = content.find(_VOCAB), content.find(_MERGES)
    if not (0 < vocab < merges and content.endswith(_END)):
        return content
    emptied = content[:vocab] + b', "vocab": {}, "merges": []}}'
    text = np.frombuffer(content, np.uint8)
    tables = text[vocab + len(_VOCAB) : merges], text[merges + len(_MERGES) : -len(_END)]
    with suppress(ValueError, LookupError):
        *_, (key, model) = json.loads(emptied).items()
        # A prefix changes what a merge makes.
        has_prefix = model["continuing_subword_prefix"]
        is_plain = (key, model["type"]) == ("model", "BPE") and not has_prefix
        is_text = not len(_core.find_bad_bytes(text))
        if is_plain and is_text and _core.are_sound_bpe_tables(*tables, ROW_BREAK):
            return emptied
    return content


def is_strict() -> bool:
    """Whether `tokenizers` is 1.x, which refuses a few pipelines that 0.23 accepts."""
    import tokenizers

    return hasattr(tokenizers.Tokenizer, "compile")
