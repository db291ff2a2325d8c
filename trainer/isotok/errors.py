"""The errors that users see: a sentence or two, with the place and the remedy.

Each takes one argument, the message, because Ray cannot carry other exceptions between processes.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# A path that was made absolute has one slash after its scheme.
_URL = re.compile(r"(?<![\w+.-])([a-zA-Z][\w+.-]+)(://?)(\S+)")
_HOST_AND_PORT = re.compile(r"(localhost|[^:@]+\.[^:@]+|\[[^@]+\]):\d+")
_NAMES_A_USER = ("abfs", "abfss", "az", "wasb", "wasbs", "sftp", "ssh", "ftp", "smb", "hdfs", "oci")
"""In these schemes, a name before an @ is a user or a container, and is no token."""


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

    def __init__(self, *messages: object) -> None:
        super().__init__(*(redacted(m) if isinstance(m, str) else m for m in messages))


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
    return redacted(_explained(error))


def _explained(error: BaseException) -> str:
    match error:
        case IsotokError():
            return str(error)
        case KeyboardInterrupt():
            return "Interrupted."
        case MemoryError():
            return "Out of memory. Set run.memory to the memory that is really free."
        case ModuleNotFoundError(name=str(name)) if not name.startswith("isotok"):
            return f"The module {name} is missing. Install isotok's dependencies on every machine."
        case OSError(strerror=str(reason), filename=str(path)):
            return f"{path}: {reason}."
        case _:
            return f"{type(error).__name__}: {error}. ISOTOK_TRACEBACK=1 shows where."


def redacted(text: str) -> str:
    """The text with `***` for the password, token or query of each URL in it.

    This defines a URL's credentials. Errors, warnings and logs all pass through here.
    """
    return _URL.sub(_redacted_url, text) if ":/" in text else text


def _redacted_url(url: re.Match[str]) -> str:
    scheme, separator, rest = url.groups()
    is_web = scheme.lower() in ("http", "https")
    host = rest.partition("/")[0]
    # A password may hold a slash or an @, so it is taken to reach to the last @.
    has_password = ":" in host.partition("@")[0] and not _HOST_AND_PORT.fullmatch(host)
    has_token = "@" in host.partition("?")[0] and scheme.lower() not in _NAMES_A_USER
    if "@" in rest and (has_password or has_token):
        user, _, rest = rest.rpartition("@")
        rest = "***" if "?" in user and "=" in user else f"***@{rest}"
    # Outside the web, a ? with no = after it is a glob.
    if query := re.search(r"\?.|#.*=" if is_web else r"\?[^/]*=", rest):
        punctuation = rest[len(rest.rstrip(".,:;'\")")) :]
        rest = f"{rest[: query.start() + 1]}***{punctuation}"
    return scheme + separator + rest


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
    text = redacted(repr(value))
    return text if len(text) <= 60 else f"{text[:57]}..."
