"""The defaults of transformers' common tokenizer classes, for what a folder does not state.

transformers 5 also builds a class's pipeline afresh, whatever `tokenizer.json` says. So a tokenizer
keeps its class only with that pipeline. Otherwise the class's defaults go into the config.
"""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Any

from isotok.common.frozen import frozen_value
from isotok.text import post_processors
from isotok.text.specs import Spec


@frozen_value
class TokenizerClass:
    model_types: str
    """The values of `model_type` in `config.json` that select it, between spaces."""
    roles: Mapping[str, str]
    splits: tuple[str, ...] | None = None
    """The types of the pre-tokenizers that it builds, or None if they vary."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    converts_on_prefix_space: bool = False
    """With any `add_prefix_space`, transformers 4 loads the SentencePiece model instead."""

    def decisions(self) -> dict[str, Any]:
        """The class's default settings, as keys of `tokenizer_config.json`."""
        return {"model_input_names": ["input_ids", "attention_mask"], **self.settings}


_END = "<|endoftext|>"
_LEFT = {"padding_side": "left"}
_TYPE_IDS = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
_BYTES = ("ByteLevel",)
_PIECES = ("WhitespaceSplit", "Metaspace")
_LLAMA_ROLES = {"bos": "<s>", "eos": "</s>", "unk": "<unk>"}
_ROBERTA_ROLES = _LLAMA_ROLES | {"cls": "<s>", "sep": "</s>", "pad": "<pad>", "mask": "<mask>"}
_BERT_ROLES = {role: f"[{role.upper()}]" for role in ("cls", "mask", "pad", "sep", "unk")}
_FRAMED_ROLES = _BERT_ROLES | {"bos": "[CLS]", "eos": "[SEP]"}

_BERT = TokenizerClass("bert", _BERT_ROLES, ("BertPreTokenizer",), _TYPE_IDS)
_GPT2 = TokenizerClass("gpt2 gpt_neo gptj", dict.fromkeys(("bos", "eos", "unk"), _END), _BYTES)
_ROBERTA = TokenizerClass("roberta", _ROBERTA_ROLES, _BYTES)
_LLAMA = TokenizerClass("llama mistral mixtral", _LLAMA_ROLES, ("Metaspace",), _LEFT, True)

CLASSES = {
    "Albert": TokenizerClass("albert", _FRAMED_ROLES | {"pad": "<pad>", "unk": "<unk>"}),
    "Bart": replace(_ROBERTA, model_types="bart"),
    "Bert": _BERT,
    "Bloom": TokenizerClass("bloom", _LLAMA_ROLES | {"pad": "<pad>"}),
    "Camembert": TokenizerClass("camembert", _ROBERTA_ROLES),
    "CLIP": TokenizerClass("clip", {**_GPT2.roles, "bos": "<|startoftext|>", "pad": _END}),
    "CodeGen": replace(_GPT2, model_types="codegen"),
    "CodeLlama": TokenizerClass("code_llama", _LLAMA_ROLES, None, _LEFT),
    "Cohere": TokenizerClass("cohere cohere2", {"bos": "<BOS_TOKEN>"}, None, _LEFT),
    "Deberta": TokenizerClass("deberta", _FRAMED_ROLES, _BYTES, _TYPE_IDS),
    "DebertaV2": TokenizerClass("deberta-v2", _FRAMED_ROLES, None, _TYPE_IDS),
    "DistilBert": replace(_BERT, model_types="distilbert", settings={}),
    "Electra": replace(_BERT, model_types="electra"),
    "Gemma": TokenizerClass(
        "gemma gemma2 gemma3 gemma3_text",
        {role: f"<{role}>" for role in ("bos", "eos", "pad", "unk")},
        settings=_LEFT,
    ),
    "GPT2": _GPT2,
    "GPTNeoX": replace(_GPT2, model_types="gpt_neox"),
    "Llama": _LLAMA,
    "Longformer": replace(_ROBERTA, model_types="longformer"),
    "MBart": TokenizerClass("mbart", _ROBERTA_ROLES),
    "MobileBert": replace(_BERT, model_types="mobilebert"),
    "MPNet": TokenizerClass("mpnet", _ROBERTA_ROLES | {"unk": "[UNK]"}, _BERT.splits),
    "Nllb": TokenizerClass("nllb-moe", _ROBERTA_ROLES),
    "Qwen2": TokenizerClass(
        "qwen2 qwen2_moe qwen2_vl qwen3 qwen3_moe",
        dict.fromkeys(("eos", "pad", "unk"), _END),
        ("Split", "ByteLevel"),
    ),
    "Roberta": _ROBERTA,
    "T5": TokenizerClass("t5", {"eos": "</s>", "pad": "<pad>", "unk": "<unk>"}, _PIECES, {}, True),
    "Whisper": replace(_GPT2, model_types="whisper"),
    "XLMRoberta": TokenizerClass("xlm-roberta", _ROBERTA_ROLES, _PIECES),
    "XLNet": TokenizerClass(
        "xlnet", _ROBERTA_ROLES | {"cls": "<cls>", "sep": "<sep>"}, None, _LEFT
    ),
}

ADDS_BOS = {"CodeLlama": True, "Cohere": True, "Gemma": True, "GPTNeoX": False, "Llama": True}
"""The classes whose template follows `add_bos_token` and `add_eos_token` in transformers 4, each
with its default for `add_bos_token`."""
ALTER_SENTENCEPIECE = frozenset(CLASSES.keys() - ADDS_BOS.keys()) | {
    "Barthez", "Bartpho", "BigBird", "M2M100", "Marian", "MBart50", "MT5", "Pegasus", "PLBart",
    "RemBert", "SeamlessM4T", "Siglip", "Speech2Text", "XGLM",
}  # fmt: skip
"""The classes that shift a SentencePiece model's ids, add tokens to it or change the text."""


def class_for(model_type: object) -> str | None:
    """The tokenizer class that `model_type` in a `config.json` selects, if isotok knows it."""
    names = (name for name, known in CLASSES.items() if model_type in known.model_types.split())
    return next((f"{name}Tokenizer" for name in names), None)


def bos_eos_template(
    roles: Mapping[str, str], ids: Mapping[str, int], config: Mapping[str, Any]
) -> Spec | None:
    """The post-processor that a config's `add_bos_token` and `add_eos_token` ask for."""
    before, after = (
        [roles[role]] if role in roles and config.get(f"add_{role}_token") else []
        for role in ("bos", "eos")
    )
    if not before and not after:
        return None
    single = [*before, "$A", *after]
    pair = [*single, *(f"{item}:1" for item in (*before, "$B", *after))]
    spec = {"type": "TemplateProcessing", "single": single, "pair": pair}
    return post_processors.with_ids(post_processors.expand(spec), ids)
