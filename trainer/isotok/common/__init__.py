"""Small things that every package shares."""
