"""`isotok encode` and `isotok decode`."""

import json
import re
import sys
from dataclasses import asdict
from itertools import cycle

import click

import isotok
from isotok.cli import options
from isotok.cli.help import Command, argument
from isotok.common.byte_level import unspell
from isotok.common.formatting import printable, visible
from isotok.errors import InputError

_COLOURS = ("cyan", "yellow", "green", "magenta")


@click.command(cls=Command)
@options.TOKENIZER_PATH
@argument("text", metavar="TEXT", help="The text, or - to read stdin.")
@options.ADD_SPECIAL_TOKENS
@click.option(
    "--parse-special-tokens/--no-parse-special-tokens",
    default=True,
    show_default=True,
    help="Encode a special token's spelling in the text as that token.",
)
@click.option("--ids", "only_ids", is_flag=True, help="Print only the ids.")
@click.option("--json", "as_json", is_flag=True, help="Print tokens with offsets.")
def encode(
    path: str,
    text: str,
    add_special_tokens: bool,
    parse_special_tokens: bool,
    only_ids: bool,
    as_json: bool,
) -> None:
    """Show the tokens of a text, with their ids."""
    if only_ids and as_json:
        raise InputError("Choose one of --ids and --json.")
    if re.search("[\ud800-\udfff]", text):  # Python turns undecodable bytes into surrogates.
        raise InputError("The text is not UTF-8. Convert it, or set a UTF-8 locale.")
    tokenizer = isotok.Tokenizer.load(path)
    result = tokenizer.encode(
        _read_stdin() if text == "-" else text,
        add_special_tokens=add_special_tokens,
        parse_special_tokens=parse_special_tokens,
    )
    if only_ids:
        print(*result.ids)
    elif as_json:
        print(json.dumps([asdict(token) for token in result.tokens]))
    else:
        _show(result.ids, tokenizer)


@click.command(cls=Command)
@options.TOKENIZER_PATH
@argument("ids", nargs=-1, required=True, metavar="ID...", help="Ids, or - to read stdin.")
@click.option(
    "--keep-special-tokens/--no-keep-special-tokens",
    default=False,
    show_default=True,
    help="Print special tokens too.",
)
def decode(path: str, ids: tuple[str, ...], keep_special_tokens: bool) -> None:
    """Print the text that token ids stand for."""
    words = re.findall(r"[^\s,\[\]()]+", _read_stdin() if ids == ("-",) else " ".join(ids))
    for word in words:
        if not re.fullmatch(r"[0-9]{1,20}", word):
            raise InputError(f"{word[:40]!r} is not an id. Give whole numbers, as --ids prints.")
    tokenizer = isotok.Tokenizer.load(path)
    text = tokenizer.decode(map(int, words), keep_special_tokens=keep_special_tokens)
    print(printable(text) if sys.stdout.isatty() else text)


def _read_stdin() -> str:
    from isotok.storage.small_files import decode_text

    return decode_text(sys.stdin.buffer.read(), "stdin")


def _show(ids: tuple[int, ...], tokenizer: "isotok.Tokenizer") -> None:
    """Print rows of tokens, each with its id beneath it."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    pieces, numbers, used = Text(), Text(), 0
    for id, colour in zip(ids, cycle(_COLOURS)):
        piece = _readable(id, tokenizer)
        width = max(cell_len(piece), len(str(id))) + 1
        if used and used + width > console.width:
            console.print(pieces, numbers, sep="\n")
            pieces, numbers, used = Text(), Text(), 0
        pieces.append(piece, f"black on {colour}").append(" " * (width - cell_len(piece)))
        numbers.append(str(id).ljust(width), colour)
        used += width
    if ids:
        console.print(pieces, numbers, sep="\n")
    console.print(Text("1 token" if len(ids) == 1 else f"{len(ids):,} tokens", "dim"))


def _readable(id: int, tokenizer: "isotok.Tokenizer") -> str:
    """The token as text, with its spaces, controls and stray bytes made visible."""
    token = tokenizer.get_token(id) or ""
    if tokenizer.pipeline.byte_level and (raw := unspell(token)):
        token = raw.decode(errors="backslashreplace")
    return visible(token.replace(" ", "·"))
