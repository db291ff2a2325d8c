"""Which documents a command reads, and how much each counts."""
