"""The command line. It parses arguments and prints results, and other packages do the work."""

from isotok.cli.entry_point import main, program

__all__ = ["main", "program"]
