"""SentencePiece's `.model` file, and its meaning in the terms of `tokenizer.json`."""
