"""What a tokenizer made by `like`, `extend` or `prune` takes from the folder it came from."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

from isotok.formats.transformers.classes import CLASSES
from isotok.text import post_processors
from isotok.tokenizer_file import names, tokenizer_config
from isotok.tokenizer_file.file import TokenizerFile
from isotok.tokenizer_file.parsing import Json
from isotok.tokenizer_file.tokenizer_config import (
    MORE_SPECIAL,
    NAMED_SPECIAL,
    PLAIN_CLASS,
    family_of,
)

Warn = Callable[[str], None]


def inherit(
    new: TokenizerFile, base: TokenizerFile, warn: Warn, is_edit: bool = False
) -> TokenizerFile:
    """`new` with the base's settings and files. `warn` is told of each that cannot be kept.

    The base's config outranks that of `new`, except for a role that `new` has changed.
    An edit keeps a class whose split already differed from the base's, so that no ids change.
    """
    config = dict(base.config) if "tokenizer_class" in base.config else new.config | base.config
    for role, key in zip(tokenizer_config.ROLES, tokenizer_config.ROLE_KEYS, strict=True):
        if new.roles.get(role) != base.roles.get(role):
            config.pop(key, None)
            config |= {key: new.roles[role]} if role in new.roles else {}
    config = _renumbered(_without_lost_tokens(config, new, base, warn), new, base, warn)
    config = _with_class(config, new, base, warn, is_edit)
    if family_of(config) == "Whisper" and new.tokens[new.size - 1] not in base.ids:
        warn(
            "Whisper's class takes every id after its special tokens for a timestamp, new ids "
            "too. Decode without timestamps."
        )
    padding = _padding(new, base, warn)
    return replace(
        new,
        document=new.document | {"truncation": base.document["truncation"], "padding": padding},
        config=tokenizer_config.new_config({}, config),
        more_templates=base.more_templates,
        carried={name: base.carried[name] for name in names.CLASS_FILES if name in base.carried},
    )


def warn_of_copies(base: TokenizerFile, written: dict[str, bytes], warn: Warn) -> None:
    """Warn of the base's vocabulary files that are left out, unless an export replaced them."""
    if stale := sorted(base.carried.keys() - written.keys()):
        warn(
            f"Left out, as copies of the old vocabulary: {', '.join(stale)}. transformers does "
            "not need them; for a program that does, use `isotok export`."
        )


def _without_lost_tokens(config: Json, new: TokenizerFile, base: TokenizerFile, warn: Warn) -> Json:
    """The config without the tokens that `new` lacks, which transformers would add back."""
    named = tokenizer_config.named_tokens(config)
    lost = [(key, token) for key, token in named if token in base.ids and token not in new.ids]
    for key in dict(lost):
        tokens = dict.fromkeys(token for other, token in lost if other == key)
        listing = ", ".join(map(repr, list(tokens)[:5])) + (", ..." if len(tokens) > 5 else "")
        warn(f"{key} in {names.TOKENIZER_CONFIG} loses {listing}, which the result lacks.")
        value = config.pop(key)
        if key == MORE_SPECIAL:
            config[key] = [token for token in value if token not in tokens]
        elif key in NAMED_SPECIAL:
            config[key] = {name: token for name, token in value.items() if str(token) not in tokens}
    return config


def _renumbered(config: Json, new: TokenizerFile, base: TokenizerFile, warn: Warn) -> Json:
    """The config with each token id changed from the base's to that of `new`."""
    for key, old in tokenizer_config.named_ids(config).items():
        tokens = [base.tokens[id] for id in old if id in base.tokens]
        if len(tokens) < len(old):  # Such as -1, for none.
            continue
        if all(token in new.ids for token in tokens):
            ids = [new.ids[token] for token in tokens]
            config[key] = ids if isinstance(config[key], list) else ids[0]
        else:
            del config[key]
            warn(f"{key} is left out of {names.TOKENIZER_CONFIG}: the result lacks its token.")
    if "added_tokens_decoder" in config:
        by_id = sorted(new.added.items(), key=lambda entry: entry[1])
        config["added_tokens_decoder"] = {str(id): asdict(token) for token, id in by_id}
    if "vocab_size" in config:
        config["vocab_size"] = new.size
    return config


def _with_class(
    config: Json, new: TokenizerFile, base: TokenizerFile, warn: Warn, is_edit: bool
) -> Json:
    """The config with the base's class if that can load `new`, or else with its defaults."""
    config.pop("from_slow", None)
    name = config.get("tokenizer_class", PLAIN_CLASS)
    if name != PLAIN_CLASS and (reason := next(_against_class(config, new, base, is_edit), None)):
        known = CLASSES.get(family_of(config))
        kept = "Its settings are written out, but its own methods are lost"
        advice = "Give what it decided, such as padding_side, under `tokenizer_config`"
        warn(
            f"The class {name} becomes {PLAIN_CLASS}, since {reason}. {kept if known else advice}."
        )
        config = (known.decisions() if known else {}) | config | {"tokenizer_class": PLAIN_CLASS}
        config |= {"mask_token": new.roles["mask"]} if "mask" in new.roles else {}
    old_sides = (base.template.before, base.template.after)
    renumbered = [tuple(new.ids.get(base.tokens[id]) for id in side) for side in old_sides]
    if [new.template.before, new.template.after] != renumbered:
        sides = {"add_bos_token": new.template.before, "add_eos_token": new.template.after}
        config |= {key: bool(ids) for key, ids in sides.items() if key in config}
    return config


def _against_class(
    config: Json, new: TokenizerFile, base: TokenizerFile, is_edit: bool
) -> Iterator[str]:
    """The reasons why the base's class in transformers would load `new` wrongly."""
    known = CLASSES.get(family_of(config))
    splits = tuple(step["type"] for step in new.pre_tokenizers)
    has_other_split = known and known.splits not in (None, splits) and not is_edit
    if _pipeline(new) != _pipeline(base) or has_other_split:
        yield "transformers 5 would run the class's pipeline in place of this one"
    given = (base.tokens[id] for id in base.given_ids)
    if base.roles.keys() - new.roles.keys() or not all(token in new.ids for token in given):
        yield "it would add the special tokens that were removed"
    if new.model.get("unk_id") != base.model.get("unk_id"):
        yield "transformers 5 would expect the unknown token at its old id"
    if known and known.converts_on_prefix_space and config.get("add_prefix_space") is not None:
        yield "transformers 4 would look for the old SentencePiece model"


def _pipeline(tokenizer: TokenizerFile) -> tuple[object, ...]:
    """Everything that decides ids and text, except the vocabulary."""
    document = tokenizer.document
    zeros = dict.fromkeys(post_processors.tokens_used(document["post_processor"]), 0)
    return (
        *(document[kind] for kind in ("normalizer", "pre_tokenizer", "decoder")),
        post_processors.with_ids(document["post_processor"], zeros),
        (tokenizer.format, tokenizer.prefix, tokenizer.suffix, tokenizer.byte_fallback),
    )


def _padding(new: TokenizerFile, base: TokenizerFile, warn: Warn) -> Json | None:
    padding: Json | None = base.document["padding"]
    if padding is None:
        return None
    token = base.tokens.get(padding["pad_id"])
    if new.roles.get("pad") != base.roles.get("pad"):
        token = new.roles.get("pad")
        padding = padding | {"pad_token": token}
    if token not in new.ids:
        warn(f"The padding in {names.TOKENIZER} is left out: the result lacks its token.")
        return None
    return padding | {"pad_id": new.ids[token]}
