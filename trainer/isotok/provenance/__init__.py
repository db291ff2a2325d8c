"""What made a tokenizer, and why two differ: `diff` and `reproduce`."""
