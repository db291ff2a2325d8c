"""Small folders in the manner of published models, each with another class of transformers."""

import json
from functools import cache

from tests.helpers import corpora
from tests.helpers.trained import train

TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
CORPUS = [*corpora.documents(40, languages=("en",)), "abcdefghijklmnopqrstuvwxyz ., " * 3]


@cache
def _document(preset, keys):
    keys = {"vocab_size": 500, "corpus": CORPUS} | json.loads(keys)
    return train(preset, **keys).files["tokenizer.json"]


def document(preset, **keys):
    return json.loads(_document(preset, json.dumps(keys)))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_text(text, "utf-8")
    return folder


def _folder(tokenizer, name, **config):
    config = {"tokenizer_class": name, "a_key_of_the_future": {"x": [1]}} | config
    return {"tokenizer.json": tokenizer, "tokenizer_config.json": config}


def _flags(content, special=True):
    flags = dict.fromkeys(("lstrip", "normalized", "rstrip", "single_word"), False)
    return {"content": content, **flags, "special": special}


def llama():
    """As transformers 4 saved it. The class alone says that it pads left."""
    return _folder(document("llama2"), "LlamaTokenizer", pad_token="</s>", chat_template=TEMPLATE)


def mistral():
    split = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    tokenizer = document("llama2") | {"normalizer": None, "pre_tokenizer": split}
    tokens = {f"{r}_token": {"__type": "AddedToken", **_flags("</s>")} for r in ("eos", "pad")}
    return _folder(tokenizer, "LlamaTokenizerFast", legacy=False, add_bos_token=True, **tokens)


def gemma():
    special = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "<start_of_turn>"]
    tokenizer = document("gemma", special_tokens=special)
    return _folder(tokenizer, "GemmaTokenizer", additional_special_tokens=special[-1:])


def qwen2_vl():
    """Two of its tokens are listed only in the config."""
    tokenizer = document("qwen2")
    listed = {t["id"]: _flags(t["content"]) for t in tokenizer["added_tokens"]}
    listed |= {500: _flags("<|image_pad|>"), 501: _flags("<tool_call>", special=False)}
    config = {
        "added_tokens_decoder": listed,
        "additional_special_tokens": ["<|im_start|>", "<|im_end|>"],
        "extra_special_tokens": {"image_token": "<|image_pad|>"},
        "image_token": "<|image_pad|>",
        "image_token_id": 500,
        "eos_token": "<|im_end|>",
        "unk_token": None,
    }
    return _folder(tokenizer, "Qwen2Tokenizer", **config) | {
        "chat_template.jinja": TEMPLATE,
        "additional_chat_templates/tool_use.jinja": "{{ tools }}",
    }


def neox():
    """The old companions: a map that contradicts the config, and added_tokens.json."""
    tokenizer = document("gpt2", special_tokens=["<|endoftext|>", "<|padding|>", "<end>"])
    tokenizer["pre_tokenizer"] = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
    }
    return _folder(tokenizer, "GPTNeoXTokenizer", eos_token="<|endoftext|>") | {
        "special_tokens_map.json": {"eos_token": "<end>", "pad_token": "<|padding|>"},
        "added_tokens.json": {"<late>": 500},
    }


def electra():
    """Only the model's config names the class, and tokenizer.json truncates and pads."""
    tokenizer = document("bert", special_position="last")
    pad = {"pad_id": tokenizer["model"]["vocab"]["[PAD]"], "pad_type_id": 0, "pad_token": "[PAD]"}
    tokenizer["padding"] = {"strategy": "BatchLongest", "direction": "Left", **pad}
    tokenizer["truncation"] = {
        "direction": "Left", "max_length": 99, "strategy": "LongestFirst", "stride": 0,
    }  # fmt: skip
    return {"tokenizer.json": tokenizer, "config.json": {"model_type": "electra"}}


def distilbert():
    """Its model takes no type ids, though transformers 5 gives this model type BERT's class."""
    return {"tokenizer.json": document("bert"), "config.json": {"model_type": "distilbert"}}


def flan():
    """The class alone names the sentinels."""
    return _folder(document("t5", vocab_size=400), "T5Tokenizer")


def llama3():
    roles = {"bos_token": "<|begin_of_text|>", "eos_token": "<|end_of_text|>"}
    return _folder(document("llama3"), "PreTrainedTokenizerFast", truncation_side="left", **roles)


def deepseek():
    """Only the config asks for a bos token, which Llama's class adds in transformers 4."""
    tokenizer = document("deepseek-v3", post_processor={"type": "ByteLevel"})
    bos, eos = (token["content"] for token in tokenizer["added_tokens"][:2])
    keys = {"add_bos_token": True, "add_eos_token": False, "unk_token": None}
    return _folder(tokenizer, "LlamaTokenizerFast", bos_token=bos, eos_token=eos, **keys)


SMALL = {
    make.__name__: make for make in (llama, mistral, gemma, qwen2_vl, neox, electra, flan, llama3)
}
