"""`python -m isotok`."""

import sys

from isotok.cli import program

sys.exit(program())
