"""The errors that users see: a sentence or two, with the place and the remedy.

Each takes one argument, the message, because Ray cannot carry other exceptions between processes.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class IsotokError(Exception):
    """The base class of isotok's errors. The message names the cause and the remedy.

    It is raised itself when neither the config nor the input is at fault, as with a failed job. A
    command that ends with an error exits with the error's `exit_code`.

    >>> try:
    ...     isotok.train(corpus="data")
    ... except isotok.IsotokError as error:
    ...     print(error.exit_code, error)
    2 vocab_size is required, such as 32768. Add it.
    """

    exit_code = 1


class ConfigError(IsotokError, ValueError):
    """The options cannot work as given. For a config file, the message names the line.

    >>> isotok.train(corpus="data", vocab_size=1000, preset="lama3")
    Traceback (most recent call last):
    isotok.errors.ConfigError: preset cannot be 'lama3'. Did you mean 'llama3'?
    """

    exit_code = 2


class InputError(IsotokError, ValueError):
    """A corpus, a tokenizer file or a text cannot be used as it is.

    >>> isotok.Tokenizer.load("data/a.txt")
    Traceback (most recent call last):
    isotok.errors.InputError: ...a.txt...
    """

    exit_code = 2


def explain(error: BaseException) -> str:
    """What to tell the user when a command or a job ends with this exception."""
    match error:
        case IsotokError():
            return str(error)
        case KeyboardInterrupt():
            return "Interrupted."
        case MemoryError():
            return "Out of memory. Set run.memory to a budget that fits, or set max_distinct_words."
        case ModuleNotFoundError(name=str(name)) if not name.startswith("isotok"):
            return f"The module {name} is missing. Install isotok's dependencies on every machine."
        case OSError(strerror=str(reason), filename=str(path)):
            return f"{path}: {reason}."
        case _:
            return f"{type(error).__name__}: {error}. ISOTOK_TRACEBACK=1 shows where."


def first_line(error: BaseException) -> str:
    """The first line of another library's error, to quote inside one of our messages."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def as_one_line(error: BaseException) -> str:
    """The whole of another library's error on one line, to quote inside one of our messages."""
    return " ".join(str(error).split()).rstrip(".")


def suggest(wrong: object, names: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else all of them."""
    by_lower_case = {name.lower(): name for name in names}
    if nearest := get_close_matches(str(wrong)[:100].strip().lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_lower_case.values())}."


def shown(value: object) -> str:
    """A value, short enough to quote in a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
