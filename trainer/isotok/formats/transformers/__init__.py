"""The files that transformers reads beside `tokenizer.json`."""
