"""Byte-pair encoding, and WordPiece, which is the same with a prefix and no list of merges."""
