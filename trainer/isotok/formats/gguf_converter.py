"""What llama.cpp's model converter must find in `tokenizer_config.json` to give the same ids."""

from isotok.formats.split_meaning import known_split
from isotok.text.decoders.default import space_mark
from isotok.text.post_processors import Template
from isotok.tokenizer_file import TokenizerFile

KEYS = ("add_bos_token", "add_prefix_space")


def settings(tokenizer: TokenizerFile) -> dict[str, bool]:
    """The keys without which llama.cpp would put a bos token or a space before a text.

    By default it adds both for BPE that marks spaces, and a bos token for Llama 3's split and in
    some architectures. It never reads the normalizer, or a template that adds nothing.
    """
    if tokenizer.format != "BPE":
        return {}
    document = tokenizer.document
    adds_bos = bool(Template.read(document["post_processor"]).before)
    if mark := space_mark(document["normalizer"], document["pre_tokenizer"]):
        adds_space = b"".join(tokenizer.pipeline.native_words("a")).startswith(mark.encode())
        return {"add_bos_token": adds_bos, "add_prefix_space": adds_space}
    has_bos = tokenizer.config.get("bos_token") or known_split(tokenizer.pre_tokenizers) == "llama3"
    return {"add_bos_token": False} if has_bos and not adds_bos else {}
