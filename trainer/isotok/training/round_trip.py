"""Refuses a config whose tokenizer would not decode to the text that it encoded.

The test is a trial: a tokenizer that has only an alphabet encodes and decodes a few texts. What
the normalizer changes is no loss, and neither is what a preset or `like` is known to drop.
"""

import json
import string
from collections.abc import Iterator
from typing import Any, NamedTuple

from isotok.common.byte_level import FALLBACK_TOKENS, spell
from isotok.config import Recipe, resolve
from isotok.errors import ConfigError, shown
from isotok.progress import warn
from isotok.text import AddedToken, Pipeline
from isotok.text.decoders.default import drops_separators, space_mark
from isotok.text.specs import Spec, complete, flatten
from isotok.training.untrained import untrained

_WORDS = "one two"
_TEXTS = (
    _WORDS,
    "one, two\nthree  4",
    f"a{string.punctuation} éяक中😀\t{string.digits}",
    " ".join([_WORDS] * 13),  # WordPiece gives up on over 100 characters that nothing splits.
)
_CAN_LOSE_TEXT = {
    "like", "model", "normalizer", "pre_tokenizer", "decoder", "byte_fallback", "added_tokens",
    "continuing_subword_prefix", "end_of_word_suffix", "special_tokens",
}  # fmt: skip
_PIPELINES = {
    "Unigram": "Add `preset: gemma`, which keeps the text, or `preset: t5`, which applies NFKC and "
    "drops line breaks and runs of spaces.",
    "WordPiece": "Add `preset: bert`, which drops white space, case, accents and some vowel signs, "
    "or `preset: bert-cased`, which drops white space. To keep the text, replace `model` with "
    "`preset: multilingual`.",
}


class Loss(NamedTuple):
    text: str
    decoded: str
    token: AddedToken | None = None
    """The token that is itself decoded wrongly, if that is the loss."""

    def __str__(self) -> str:
        return f"This tokenizer would decode {shown(self.text)} as {shown(self.decoded)}."


def check_round_trip(recipe: Recipe) -> None:
    """Raise ConfigError if text would be lost, unless the config states that it accepts that."""
    config, stated = recipe.config, set(recipe.config.given())
    if not (stated & _CAN_LOSE_TEXT or (config.extend and config.extend.special_tokens)):
        return
    require_pipeline(recipe)
    _require_unknown_token(recipe)
    if recipe.base and recipe.decoder != complete("decoder", recipe.base.document["decoder"]):
        # Restating the base's decoder is allowed, since that accepts a token which it misreads.
        raise config.error(("decoder",), "extend keeps the base's decoder. Remove decoder.")
    if recipe.byte_level and recipe.format == "BPE" and (marker := recipe.prefix or recipe.suffix):
        warn(f"Text that holds {marker!r} may not decode to itself, as that also marks tokens.")
    if (loss := _first_loss(recipe)) is None:
        return
    if "decoder" in stated:
        if _keeps_text(recipe, {}, without="decoder"):
            warn(f"{loss} Remove `decoder` to get one that keeps the text.")
        return
    accept = f"To accept the loss, set `decoder: {_written(recipe.decoder)}`."
    if loss.token:
        key = "special_tokens" if loss.token.special else "added_tokens"
        place = ("extend", key) if recipe.base else (key,)
        remedy = "Remove that token, or spell it in plain ASCII."
        if recipe.byte_level and recipe.learner == "bpe" and not loss.token.special:
            remedy = "To keep the text, move that token to required_tokens."
        raise config.error(place, f"{loss} {remedy} {accept}")
    cause = next(key for key in ("pre_tokenizer", *sorted(_CAN_LOSE_TEXT)) if key in stated)
    raise config.error((cause,), f"{loss} {_remedy(recipe)} {accept}")


def require_pipeline(recipe: Recipe) -> None:
    """Refuse Unigram or WordPiece with no pipeline, since their usual ones lose text."""
    config = recipe.config
    is_named = config.preset or config.split or recipe.original
    if is_named or "pre_tokenizer" in config.given():
        return
    if choices := _PIPELINES.get(recipe.format):
        raise config.error(("model",), f"{recipe.format} needs a pipeline. {choices}")


def _require_unknown_token(recipe: Recipe) -> None:
    config = recipe.config
    is_declined = config.roles is not None and "unk" in config.roles.given()
    if recipe.byte_level or recipe.byte_fallback or "unk" in recipe.roles or is_declined:
        return
    if recipe.base is None:
        raise config.error(
            ("special_tokens",),
            "There is no unknown token, so characters that the corpus lacks would vanish from "
            "encoded text. Add '<unk>' to special_tokens"
            f"{'' if recipe.huggingface else ', or set `byte_fallback: true` to keep them'}. "
            "To accept the loss, set `roles.unk: null`.",
        )


def _first_loss(recipe: Recipe) -> Loss | None:
    # Imported late for start-up: it loads the encoder, which a preset's run never uses.
    from isotok.tokenizer import Tokenizer

    inherited = recipe.original.ids if recipe.original else {}
    given = [token for token in recipe.tokens if token.content not in inherited]
    in_context = [
        (f"one{token.content}two", f"one {token.content} two")[: 2 - (token.lstrip or token.rstrip)]
        for token in given
        if not token.special
    ]
    texts = [] if recipe.base else [*_TEXTS, *(text for pair in in_context for text in pair)]
    trial = untrained(recipe, _alphabet(recipe, texts))
    tokenizer = Tokenizer.from_files(trial.to_files())
    normalizer = Pipeline(
        [s for s in flatten(recipe.normalizer) if not _only_marks(s, recipe)], None
    )

    ids = [[trial.ids[token.content]] for token in given]
    decoded = tokenizer.decode_batch(ids, keep_special_tokens=True)
    for token, found in zip(given, decoded, strict=True):
        if found.strip() not in (
            token.content.strip(),
            normalizer.normalize(token.content).strip(),
        ):
            return Loss(token.content, found, token)

    encoded = tokenizer.encode_batch(texts, add_special_tokens=False)
    decoded = tokenizer.decode_batch([one.ids for one in encoded], keep_special_tokens=True)
    for text, found in zip(texts, decoded, strict=True):
        if found in (text, expected := normalizer.normalize(text)):
            continue
        # A pipeline that is known to be lossy must still give back plain words.
        is_garbled = text == _WORDS and found.split() != expected.split()
        if is_garbled or not (text in _TEXTS and _is_lossy_by_choice(recipe)):
            return Loss(text, found)
        break
    return None


def _is_lossy_by_choice(recipe: Recipe) -> bool:
    """Whether the model has only words, or the split is that of a tokenizer named in the config."""
    is_lossy = recipe.original or any(map(drops_separators, flatten(recipe.pre_tokenizer)))
    is_named = "pre_tokenizer" not in recipe.config.given()
    return recipe.format == "WordLevel" or bool(is_lossy and is_named)


def _only_marks(step: Spec, recipe: Recipe) -> bool:
    """Whether a normalizer only respells the text for the model, which a decoder should undo."""
    mark = space_mark(recipe.normalizer, recipe.pre_tokenizer)
    written = step.get("prepend", step.get("content"))
    return step["type"] == "ByteLevel" or (mark is not None and written == mark)


def _alphabet(recipe: Recipe, texts: list[str]) -> list[str]:
    """The fewest tokens that encode the texts. With byte fallback, some characters need that."""
    pipeline = Pipeline(recipe.normalizer, recipe.pre_tokenizer, recipe.tokens)
    raw = {word for text in texts for word in pipeline.native_words(text)}
    words = set(map(spell if recipe.byte_level else bytes.decode, raw))
    units = words if recipe.format == "WordLevel" else set("".join(words))
    tokens = {
        a + unit + b for unit in units for a in ("", recipe.prefix) for b in ("", recipe.suffix)
    }
    if recipe.byte_fallback:
        tokens = tokens - {"😀"} | set(FALLBACK_TOKENS)
    return sorted(tokens)


def _remedy(recipe: Recipe) -> str:
    for changes in _repairs(recipe):
        if _keeps_text(recipe, changes):
            lines = (f"`{key}: {_written(value)}`" for key, value in changes.items())
            return f"To keep the text, set {' and '.join(lines)}."
    return "To keep the text, replace the model and the pipeline with `preset: multilingual`."


def _repairs(recipe: Recipe) -> Iterator[dict[str, Any]]:
    """Changes to the config that may keep the text, the smallest first."""
    steps = [_keeping(step) for step in flatten(recipe.pre_tokenizer)]
    kept = [step for step in steps if not drops_separators(step)]
    if kept:
        yield {"pre_tokenizer": kept if len(kept) > 1 else kept[0]}
    yield {"normalizer": [s for s in flatten(recipe.normalizer) if s["type"] != "Prepend"] or None}
    yield {"pre_tokenizer": {"type": "Metaspace", "prepend_scheme": "first"}}


def _keeping(step: Spec) -> Spec:
    """A pre-tokenizer, with the options changed that add or remove text."""
    changes = {"add_prefix_space": False, "prepend_scheme": "first"}
    changes |= {"behavior": "Isolated"} if step.get("behavior") == "Removed" else {}
    return step | {key: value for key, value in changes.items() if key in step}


def _keeps_text(recipe: Recipe, changes: dict[str, Any], without: str | None = None) -> bool:
    config = recipe.config.replace(without, **changes)
    try:
        return _first_loss(resolve(config)) is None
    except ConfigError:
        return False


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
