"""Ready-made pipelines, which the other keys of a config override."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from typing import Any, Literal, get_args

from isotok.common.frozen import frozen_value
from isotok.text import AddedToken
from isotok.text.model_formats import Format
from isotok.text.specs import Spec
from isotok.text.splits import byte_level_split
from isotok.tokenizer_file import TokenizerFile

PresetName = Literal[
    "multilingual", "gpt2", "o200k", "llama3", "qwen2", "deepseek-v3",
    "llama2", "gemma", "bert", "bert-cased", "t5", "words",
]  # fmt: skip
PRESET_NAMES: tuple[PresetName, ...] = get_args(PresetName)
PRESET_FOR_FORMAT: dict[Format, PresetName] = {
    "BPE": "multilingual",
    "WordPiece": "bert",
    "Unigram": "t5",
    "WordLevel": "words",
}


@frozen_value
class Preset:
    """All of a tokenizer that is not learned. `like:` makes one from an existing tokenizer."""

    model: str
    normalizer: Spec | list[Spec] | None = None
    pre_tokenizer: Spec | list[Spec] | None = None
    post_processor: Spec | None = None
    decoder: Spec | Literal["matching"] | None = "matching"
    byte_fallback: bool = False
    prefix: str | None = None
    suffix: str | None = None
    first: tuple[AddedToken, ...] = ()
    """The special and added tokens that stand before the learned ones."""
    last: tuple[AddedToken, ...] = ()
    sentinels: int = 0
    roles: Mapping[str, str] = field(default_factory=dict)
    chat_template: str | None = None
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    """Keys of `model` in `tokenizer.json` that play no part in training."""
    original: TokenizerFile | None = None
    """The tokenizer that the preset was made from. The result inherits its tokenizer files."""


def preset(name: PresetName) -> Preset:
    return _PRESETS[name]()


def _special(*contents: str) -> tuple[AddedToken, ...]:
    return tuple(map(AddedToken, contents))


def _template(single: str, pair: str) -> Spec:
    return {"type": "TemplateProcessing", "single": single, "pair": pair}


def _bos_first(bos: str) -> Spec:
    return _template(f"{bos} $A", f"{bos} $A {bos}:1 $B:1")


def _byte_level(split: str, *tokens: str, **roles: str) -> Preset:
    return Preset("bpe", pre_tokenizer=byte_level_split(split), last=_special(*tokens), roles=roles)


def _llama3() -> Preset:
    bos, eos = "<|begin_of_text|>", "<|end_of_text|>"
    plain = _byte_level("llama3", bos, eos, bos=bos, eos=eos)
    return replace(plain, post_processor=_bos_first(bos))


def _qwen2() -> Preset:
    plain = _byte_level("qwen2", _END, "<|im_start|>", "<|im_end|>", eos=_END, pad=_END)
    return replace(plain, normalizer={"type": "NFC"})


def _deepseek() -> Preset:
    roles = {"bos": "<｜begin▁of▁sentence｜>", "eos": "<｜end▁of▁sentence｜>", "pad": "<｜▁pad▁｜>"}
    return Preset(
        "bpe",
        pre_tokenizer=byte_level_split("deepseek-v3"),
        post_processor=_bos_first(roles["bos"]),
        first=_special(*roles.values()),
        roles=roles,
    )


def _sentencepiece_bpe(*before: Spec, **roles: str) -> Preset:
    spaces = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    return Preset(
        "bpe",
        normalizer=[*before, spaces] if before else spaces,
        post_processor=_bos_first(roles["bos"]),
        byte_fallback=True,
        first=_special(*roles.values()),
        roles=roles,
    )


def _bert(lowercase: bool) -> Preset:
    roles = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
    return Preset(
        "wordpiece",
        normalizer={"type": "BertNormalizer", "lowercase": lowercase},
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor=_template("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1"),
        first=_special(*roles.values()),
        roles=roles,
    )


def _t5() -> Preset:
    roles = {"pad": "<pad>", "eos": "</s>", "unk": "<unk>"}
    return Preset(
        "unigram",
        normalizer={"type": "NFKC"},
        pre_tokenizer=[{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"}],
        post_processor=_template("$A </s>", "$A </s> $B </s>"),
        first=_special(*roles.values()),
        sentinels=100,
        roles=roles,
    )


def _words() -> Preset:
    return Preset(
        "wordlevel",
        pre_tokenizer={"type": "Whitespace"},
        first=_special("[UNK]"),
        roles={"unk": "[UNK]"},
    )


_END = "<|endoftext|>"
_PRESETS: dict[PresetName, Callable[[], Preset]] = {
    "multilingual": lambda: _byte_level("multilingual", _END, "<|pad|>", eos=_END, pad="<|pad|>"),
    "gpt2": lambda: _byte_level("gpt2", _END, bos=_END, eos=_END),
    "o200k": lambda: _byte_level("o200k", _END, eos=_END),
    "llama3": _llama3,
    "qwen2": _qwen2,
    "deepseek-v3": _deepseek,
    "llama2": lambda: _sentencepiece_bpe(
        {"type": "Prepend", "prepend": "▁"}, unk="<unk>", bos="<s>", eos="</s>"
    ),
    "gemma": lambda: _sentencepiece_bpe(pad="<pad>", eos="<eos>", bos="<bos>", unk="<unk>"),
    "bert": lambda: _bert(lowercase=True),
    "bert-cased": lambda: _bert(lowercase=False),
    "t5": _t5,
    "words": _words,
}
