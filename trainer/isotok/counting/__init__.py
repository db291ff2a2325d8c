"""Documents to one word table."""
