"""Selections that must see the whole corpus: `deduplicate`, `deduplicate_lines` and `max_bytes`.

Each selection goes by a hash of the content, and ends up as a filter on each shard.
"""
