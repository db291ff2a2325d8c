"""`python -m isotok`."""

import sys

from isotok.cli import main

sys.exit(main())
