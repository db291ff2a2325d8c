"""Control tokens: those that a text may spell, but must not become unless the caller allows it."""

import re
from collections.abc import Iterable

from isotok import _core
from isotok.common.strings import Strings
from isotok.text.model_formats import build_encoder, encode_words, entries_of, merged
from isotok.tokenizer_file.parsing import Json

# A model writes these tags in its turns, so a chat template need not spell them.
_CHAT_TAG = re.compile(r"</?(think|tool_call|tool_response)>")
# A template also spells line breaks, plain words and Jinja's brackets, which may be added tokens.
_MARKUP = re.compile(r"(?=.*\w)(?=.*[^\w\s])", re.S)
# A template may build its tags from parts, as in '<|' + role + '|>' or <|{{ role }}|>.
_BUILDS_TAGS = re.compile(r"""<\|(['"]\s*[+~]|\{\{)""")
_BUILT_TAG = re.compile(r"<\|\w+\|>")


def chat_tokens(added: Iterable[str], templates: list[str]) -> list[str]:
    """The added tokens that mark the parts of a chat."""
    source = "\n".join(templates)
    tags = (token for token in added if source and _MARKUP.match(token))
    kinds = [_CHAT_TAG, _BUILT_TAG] if _BUILDS_TAGS.search(source) else [_CHAT_TAG]
    return [tag for tag in tags if tag in source or any(kind.fullmatch(tag) for kind in kinds)]


def encoder_without(
    control: frozenset[str], model: Json, byte_level: bool, encoder: _core.Encoder
) -> _core.Encoder:
    """An encoder whose model gives no control token, even if its own vocabulary lists them.

    `encoder` is returned if it gives none already. A token of one character stays in the
    vocabulary, since nothing else could spell that character.
    """
    listed = {t: id for t, id in entries_of(model) if t in control and len(t) > 1}
    if model["type"] != "Unigram":  # Only Unigram finds any of its tokens inside a word.
        given = set(encode_words(encoder, Strings.of(listed))[0].tolist())
        listed = {token: id for token, id in listed.items() if id in given}
    if not listed:
        return encoder
    if model["type"] == "BPE":
        merges = zip(model["merges"], merged(model), strict=True)
        model = model | {"merges": [m for m, made in merges if not listed.keys() & {*m, made}]}
    return build_encoder(model, byte_level, listed)
