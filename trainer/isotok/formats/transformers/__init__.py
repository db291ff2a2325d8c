"""The tokenizer files of transformers: how it reads a folder, and what its classes assume."""
