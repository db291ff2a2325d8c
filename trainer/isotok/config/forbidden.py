"""Fits `forbidden_tokens` to a pipeline, and finds the entries that could have no effect.

The entries are private, so a message names an entry by its number.
"""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product

from isotok.config.sections import ForbiddenToken
from isotok.models.forbidden import Forbidden
from isotok.text import Pipeline
from isotok.text.patterns import parser
from isotok.text.patterns.tree import Alternation, Atomic, Chain, Node, OneOf, Repeat
from isotok.text.specs import Spec, flatten

_NOT_WITHIN_A_TEXT = ("Prepend", "Strip", "ByteLevel")
"""The normalizers that change only a text's ends, or only how its bytes are spelled."""
_NEIGHBOURS = ("", " ", "a", "1", ".", "\n")
_MOST_CHARACTERS_TRIED = 256
_MOST_EXAMPLES = 500
_USUAL_CHARACTERS = "asA1 .'_\n\té\u0301日"

Normalize = Callable[[str], str]


def fitted(entries: Sequence[ForbiddenToken], normalizer: Spec | None) -> Forbidden:
    """The entries in sorted order, with each text both as it is written and as it is normalized."""
    normalize = _normalizing(normalizer)
    texts = {form for entry in entries if entry.text for form in _forms(entry.text, normalize)}
    patterns = {entry.pattern for entry in entries if entry.pattern}
    return Forbidden(tuple(sorted(texts)), tuple(sorted(patterns)))


def idle_entries(
    entries: Sequence[ForbiddenToken], normalizer: Spec | None, pipeline: Pipeline
) -> Iterator[str]:
    """A message for each entry that no token of this pipeline could contain."""
    normalize = _normalizing(normalizer)
    for number, entry in enumerate(entries, 1):
        start = f"Entry {number} of forbidden_tokens can match no token"
        tree = parser.parse(entry.pattern, True) if entry.pattern else None
        texts = _examples(tree) if tree else [entry.text or ""]
        if texts and not any(_fits_in_a_word(text, normalize, pipeline) for text in texts):
            yield (
                f"{start}, since the pipeline splits or drops that text. Its parts can still "
                "become tokens. Forbid the private parts one by one, or remove the entry."
            )
        if tree and not _can_match(tree, normalize):
            yield (
                f"{start}, since the normalizer changes a character that the pattern needs. Write "
                "the pattern for normalized text, such as lower case."
            )


def _normalizing(normalizer: Spec | None) -> Normalize:
    steps = [spec for spec in flatten(normalizer) if spec["type"] not in _NOT_WITHIN_A_TEXT]
    return Pipeline(steps or None, None).normalize


def _forms(text: str, normalize: Normalize) -> tuple[str, ...]:
    normal = normalize(text)
    if text == text.strip():  # BERT's normalizer puts spaces around a Chinese character.
        normal = normal.strip()
    return (text, normal) if normal else (text,)


def _fits_in_a_word(text: str, normalize: Normalize, pipeline: Pipeline) -> bool:
    if "\ufffd" in text:  # A pattern sees this in place of a token's incomplete character.
        return True
    allows = Forbidden(_forms(text, normalize), ()).rule()
    settings = (before + text + after for before, after in product(_NEIGHBOURS, repeat=2))
    return not all(allows(word) for one in settings for word in pipeline.native_words(one))


def _examples(node: Node) -> list[str] | None:
    """A pattern's shortest matches, in each kind of character. None if there are too many."""
    choices: list[list[str] | None]
    match node:
        case OneOf(members):
            spans = members.tolist()
            usual = (c for c in _USUAL_CHARACTERS if any(a <= ord(c) <= b for a, b in spans))
            firsts = (chr(first) for first, _ in spans[:_MOST_CHARACTERS_TRIED])
            kinds = {unicodedata.category(character): character for character in firsts}
            kinds.pop("Cs", None)
            return list(dict.fromkeys([*usual, *kinds.values()]))
        case Chain(parts) | Alternation(parts):
            choices = [_examples(part) for part in parts]
        case Repeat(body, least):
            if (once := _examples(body)) is None:
                return None
            return [text * least for text in once] if least else ["", *once]
        case Atomic(body):
            return _examples(body)
        case _:
            return [""]
    known = [texts for texts in choices if texts is not None]
    combined = map("".join, product(*known)) if isinstance(node, Chain) else chain(*known)
    found = list(islice(combined, _MOST_EXAMPLES + 1))
    return found if len(known) == len(choices) and len(found) <= _MOST_EXAMPLES else None


def _can_match(node: Node, normalize: Normalize) -> bool:
    """Whether a pattern can be matched by characters that the normalizer leaves in a text."""
    match node:
        case OneOf(members):
            codes = [range(first, last + 1) for first, last in members.tolist()]
            if sum(map(len, codes)) > _MOST_CHARACTERS_TRIED:
                return True
            characters = (chr(code) for span in codes for code in span)
            return any(c == " " or c in normalize(c) for c in characters)
        case Chain(parts):
            return all(_can_match(part, normalize) for part in parts)
        case Alternation(parts):
            return any(_can_match(part, normalize) for part in parts)
        case Repeat(body, least):
            return least == 0 or _can_match(body, normalize)
        case Atomic(body):
            return _can_match(body, normalize)
    return True
