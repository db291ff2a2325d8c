"""The decoder that a pipeline gets when the config names none."""

from isotok.text.specs import Spec, find, flatten

_DROP_SEPARATORS = {"Whitespace", "WhitespaceSplit", "BertPreTokenizer", "CharDelimiterSplit"}
_SPACE_TO_MARK = ({"String": " "}, "▁")
_FUSE: Spec = {"type": "Fuse"}


def space_mark(normalizer: Spec | None, pre_tokenizer: Spec | None) -> str | None:
    """The character that stands for a space in tokens, in pipelines like SentencePiece's."""
    for step in flatten(normalizer) + flatten(pre_tokenizer):
        if step["type"] == "Metaspace":
            return str(step["replacement"])
        if step["type"] == "Replace" and (step["pattern"], step["content"]) == _SPACE_TO_MARK:
            return "▁"
    return None


def matching_decoder(
    normalizer: Spec | None, pre_tokenizer: Spec | None, prefix: str, suffix: str, fallback: bool
) -> Spec | list[Spec] | None:
    """The default decoder: it gives back as much of the normalized text as the tokens hold."""
    to_bytes: list[Spec] = [{"type": "ByteFallback"}] if fallback else []
    metaspace = find("Metaspace", pre_tokenizer)
    if find("ByteLevel", normalizer, pre_tokenizer):
        chain = [*_strip_markers(prefix, suffix), {"type": "ByteLevel"}]
    elif metaspace and not (fallback or prefix or suffix):
        chain = [metaspace]
    elif mark := space_mark(normalizer, pre_tokenizer):
        chain = [*_strip_markers(prefix, suffix), _replacing("String", mark, " "), *to_bytes, _FUSE]
        if metaspace["prepend_scheme"] != "never" if metaspace else find("Prepend", normalizer):
            chain.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    elif not any(map(drops_separators, flatten(pre_tokenizer))):
        chain = [*_strip_markers(prefix, suffix), *to_bytes, _FUSE]
    elif suffix:
        chain = [*_strip_markers(prefix, ""), *to_bytes, {"type": "BPEDecoder", "suffix": suffix}]
    elif prefix:
        chain = [*to_bytes, {"type": "WordPiece", "prefix": prefix, "cleanup": True}]
    elif fallback:
        chain = [*to_bytes, _FUSE]
    else:
        return None  # With no decoder, tokens are joined by spaces.
    return chain if len(chain) > 1 else chain[0]


def drops_separators(step: Spec) -> bool:
    """Whether a pre-tokenizer drops the text that it splits at."""
    return step["type"] in _DROP_SEPARATORS or step.get("behavior") == "Removed"


def _strip_markers(prefix: str, suffix: str) -> list[Spec]:
    patterns = []
    if prefix:
        patterns.append(rf"\A{_escape(prefix)}")
    if suffix:
        patterns.append(rf"{_escape(suffix)}\z")
    return [_replacing("Regex", pattern, "") for pattern in patterns]


def _escape(text: str) -> str:
    return "".join(f"\\{c}" if c in r"\.^$|?*+()[]{}" else c for c in text)


def _replacing(kind: str, pattern: str, content: str) -> Spec:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}
