"""Sources to shards to batches of documents."""
