"""The command line: arguments in, calls out."""

from isotok.cli.exits import main, program

__all__ = ["main", "program"]
