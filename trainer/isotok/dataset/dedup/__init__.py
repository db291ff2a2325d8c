"""The choices that must see the whole corpus: de-duplication and `max_bytes`.

Each goes by a hash of the content, and ends up as a filter on each shard.
"""
