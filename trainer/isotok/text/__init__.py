"""Text to words, with the meaning that tokenizer.json gives each step."""
