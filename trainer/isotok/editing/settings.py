"""Changes a tokenizer's roles, chat template and `tokenizer_config.json`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from isotok.errors import ConfigError, InputError, shown
from isotok.text import post_processors
from isotok.tokenizer_file import TokenizerFile, tokenizer_config
from isotok.tokenizer_file.chat_templates import check_chat_templates, spelled_tokens
from isotok.tokenizer_file.tokenizer_config import MORE_SPECIAL


def with_roles(base: TokenizerFile, given: Mapping[str, str | None]) -> TokenizerFile:
    """`base` with other tokens in some roles. The template's slots follow their roles."""
    roles = {role: token for role, token in given.items() if token != base.roles.get(role)}
    config = dict(base.config)
    for role, token in roles.items():
        if role == "unk" and base.unknown:
            raise ConfigError(
                f"roles.unk cannot change, as the model gives {shown(base.unknown)} for unknown "
                "text. Rename that token instead."
            )
        config[f"{role}_token"] = token
        if token is None:
            config.pop(f"{role}_token_id", None)
            continue
        _require_added(base, f"roles.{role}", token)
        if f"{role}_token_id" in config:
            config[f"{role}_token_id"] = base.ids[token]
    template = post_processors.with_tokens(
        base.document["post_processor"], lambda token: _successor(base, roles, token)
    )
    document = base.document | {
        "added_tokens": [
            entry | {"special": True} if entry["content"] in roles.values() else entry
            for entry in base.document["added_tokens"]
        ],
        "post_processor": post_processors.with_ids(template, base.ids),
    }
    return replace(base, document=document, config=config)


def _successor(base: TokenizerFile, roles: Mapping[str, str | None], token: str) -> str | None:
    """The token that takes a slot of the template. The slot's side of the text tells its role."""
    id = base.ids[token]
    sides = [("bos", "cls")] if id in base.template.before else []
    if id in base.template.after or not sides:
        sides.append(("eos", "sep"))
    found: set[str | None] = set()
    for side in sides:
        found |= {roles[r] for r in side if r in roles and base.roles.get(r) == token} or {token}
    if len(found) > 1:
        held = " and ".join(f"roles.{r}" for s in sides for r in s if base.roles.get(r) == token)
        raise ConfigError(
            f"The template puts {shown(token)} around each text, as {held}. Give those roles the "
            "same token."
        )
    return found.pop()


def with_listed(tokenizer: TokenizerFile, tokens: Collection[str]) -> TokenizerFile:
    """The tokenizer with those of `tokens` that are special named in its config.

    transformers lists a token as special only if the config names it.
    """
    config = dict(tokenizer.config)
    named = {*tokenizer.roles.values(), *(t for _, t in tokenizer_config.named_tokens(config))}
    special = (token.content for token in tokenizer.added if token.special)
    if unnamed := [token for token in special if token in tokens and token not in named]:
        config[MORE_SPECIAL] = [*config.get(MORE_SPECIAL, ()), *unnamed]
    if "extra_ids" in config:  # T5's class refuses any other number.
        config["extra_ids"] = sum("<extra_id_" in str(t) for t in config.get(MORE_SPECIAL, ()))
    return replace(tokenizer, config=tokenizer_config.new_config({}, config))


def with_settings(tokenizer: TokenizerFile, given: Mapping[str, Any]) -> TokenizerFile:
    """The tokenizer with the user's keys in its config. A value of None removes a key."""
    for key, token in tokenizer_config.named_tokens(given):
        _require_added(tokenizer, f"tokenizer_config.{key}", token)
    template = tokenizer.template
    for key, ids in (("add_bos_token", template.before), ("add_eos_token", template.after)):
        if given.get(key) not in (None, bool(ids)):
            raise ConfigError(
                f"tokenizer_config.{key} contradicts the post_processor, so programs would give "
                "different ids. Leave it out."
            )
    config = tokenizer_config.new_config({}, {**tokenizer.config, **given})
    kept = {key: value for key, value in config.items() if given.get(key, key) is not None}
    return replace(tokenizer, config=kept)


def check_templates(
    edited: TokenizerFile, base: TokenizerFile, old_names: Collection[str], is_new: bool
) -> None:
    """Refuse a chat template that the edit breaks, or that is new and has a fault."""
    without = "chat_template=null removes the template."
    if old_names and edited.chat_templates:
        with_old_names = replace(edited, document=base.document)
        lost = spelled_tokens(with_old_names).intersection(old_names)
        # An old name that is only a part of a token's text is not lost.
        if lost := {old for old in lost if not any(old in t.content for t in edited.added)}:
            raise ConfigError(
                f"The chat template spells {shown(min(lost))}, which is renamed. Set "
                f"chat_template to a template with the new name. {without}"
            )
    templates = "".join(edited.chat_templates)
    lost_roles = base.roles.keys() - edited.roles.keys()
    if not is_new and (needed := [r for r in sorted(lost_roles) if f"{r}_token" in templates]):
        raise ConfigError(
            f"The chat template writes {needed[0]}_token. Keep roles.{needed[0]}, or set another "
            f"chat_template. {without}"
        )
    if is_new:
        try:
            check_chat_templates(edited, is_new=True)
        except InputError as error:
            raise ConfigError(
                f"{error} Here, a token is added by renaming a reserved one."
            ) from None


def _require_added(tokenizer: TokenizerFile, key: str, token: str) -> None:
    if all(token != added.content for added in tokenizer.added):
        raise ConfigError(
            f"{key} names {shown(token)}, which is not a special or added token. Rename a reserved "
            "token to it in the same edit."
        )
