"""Looking at a result: `audit`, `verify`, `diff` and `reproduce`."""
