"""Checks that the installed `tokenizers`, 0.23 or 1.x, loads a `tokenizer.json`.

That package is imported only where needed, to keep start-up fast.
"""

from typing import Any


def refusal(tokenizer_json: bytes) -> str | None:
    """Why `tokenizers` refuses the file, or None if it loads."""
    import tokenizers

    try:
        tokenizer_class: Any = tokenizers.Tokenizer
        if is_strict():
            tokenizer_class.from_str(tokenizer_json.decode()).compile()
        else:
            tokenizer_class.from_buffer(tokenizer_json)
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        return f"tokenizers {tokenizers.__version__} refuses it ({error})"
    return None


def is_strict() -> bool:
    """Whether `tokenizers` is 1.x, which refuses a few pipelines that 0.23 accepts."""
    import tokenizers

    return hasattr(tokenizers.Tokenizer, "compile")
