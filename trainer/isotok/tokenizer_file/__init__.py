"""A tokenizer as data: `tokenizer.json` and `tokenizer_config.json`, parsed and written."""

from isotok.tokenizer_file.file import TokenizerFile
from isotok.tokenizer_file.locating import HubName, is_hub_name

__all__ = ["HubName", "TokenizerFile", "is_hub_name"]
