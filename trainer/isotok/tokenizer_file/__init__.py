"""A tokenizer folder as data: `tokenizer.json` and the files that transformers reads beside it."""

from isotok.tokenizer_file.file import TokenizerFile
from isotok.tokenizer_file.locating import HubName, is_hub_name

__all__ = ["HubName", "TokenizerFile", "is_hub_name"]
