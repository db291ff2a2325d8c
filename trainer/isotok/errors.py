"""The errors that users see: a sentence or two, with the place and the remedy.

Each takes one argument, the message, because Ray cannot carry other exceptions between processes.
"""


class IsotokError(Exception):
    """A failure that is not the fault of the config or the input."""

    exit_code = 1


class ConfigError(IsotokError, ValueError):
    """The options cannot work as given."""

    exit_code = 2


class InputError(IsotokError, ValueError):
    """A corpus or tokenizer file cannot be used as it is."""

    exit_code = 2


def first_line(error: BaseException) -> str:
    """Another library's error, cut to stand inside a sentence of ours."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def as_one_line(error: BaseException) -> str:
    """The same, for an error whose later lines matter."""
    return " ".join(str(error).split()).rstrip(".")
