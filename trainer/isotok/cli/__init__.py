"""The command line: arguments in, calls out."""

from isotok.cli.exits import main

__all__ = ["main"]
