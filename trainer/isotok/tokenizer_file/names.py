"""The files of a tokenizer's folder that other programs read too."""

TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
CHAT_TEMPLATE = "chat_template.jinja"

MORE_TEMPLATES = "additional_chat_templates"
"""A folder with a Jinja file for each template but the default."""
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
"""The model's config, which decides the tokenizer's class if nothing else does."""

FAIRSEQ_MODEL = "sentencepiece.bpe.model"
MAIN_FILES = (
    TOKENIZER, "tokenizer.model", "spiece.model", "sentencepiece.model", "spm.model", FAIRSEQ_MODEL,
    "tekken.json", "tokenizer.tiktoken", "tiktoken.model",
    "vocab.json", "vocab.txt", "tokenizer.gguf",
)  # fmt: skip
"""The files that may hold a folder's vocabulary. The first that exists is read."""

VOCABULARY_COPIES = (
    "merges.txt", "sentencepiece.bpe.model", "sentencepiece.model", "spiece.model", "spm.model",
    "tekken.json", "tiktoken.model", "tokenizer.model", "vocab.json", "vocab.txt",
)  # fmt: skip
"""The vocabulary in other formats. These files are outdated once any token changes."""
CLASS_FILES = ("entity_vocab.json", "normalizer.json")
"""What the classes of LUKE and Whisper read besides. These do not depend on the vocabulary."""
CARRIED = (*VOCABULARY_COPIES, *CLASS_FILES)
"""Files that are kept as they are, unread."""
OTHER_FILES = (
    TOKENIZER_CONFIG, SPECIAL_TOKENS_MAP, CHAT_TEMPLATE, ADDED_TOKENS, MODEL_CONFIG, *CARRIED,
)  # fmt: skip
"""The tokenizer files that are read from a folder besides its main file."""
