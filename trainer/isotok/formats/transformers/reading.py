"""Reads a folder as transformers does.

The files beside `tokenizer.json` are merged into one config, and may add tokens to the vocabulary.
"""

from collections.abc import Iterator
from typing import Any

from isotok.errors import InputError, shown
from isotok.formats.transformers.classes import ADDS_BOS, CLASSES, bos_eos_template, class_for
from isotok.progress import warn
from isotok.text.post_processors import Template
from isotok.tokenizer_file import names, tokenizer_config
from isotok.tokenizer_file.ids import assign_ids
from isotok.tokenizer_file.locating import FoundFiles
from isotok.tokenizer_file.parsing import Json, added_entry, canonical, faults_of
from isotok.tokenizer_file.tokenizer_config import (
    MORE_SPECIAL,
    NAMED_SPECIAL,
    PLAIN_CLASS,
    ROLE_KEYS,
    family_of,
    mask_with_space,
)
from isotok.tokenizer_file.writing import to_json

_OF_THE_SAVING_MACHINE = (
    "backend", "is_local", "local_files_only", "merges_file", "special_tokens_map_file",
    "tokenizer_file", "vocab_file",
)  # fmt: skip
_MAX_SENTINELS = 1_000_000


def merge_folder(found: FoundFiles) -> tuple[Json, Json]:
    """The folder's `tokenizer.json` and its merged config, which names each token as a string."""
    with faults_of(found.origin):
        document = canonical(found.document)
    if found.document.get("version") != "2.0":
        for key in sorted(found.document.keys() - document.keys() - {"role_to_token"}):
            warn(f"{found.origin}: `tokenizers` has no key {shown(key)}, so it is left out.")
    config = found.json(names.TOKENIZER_CONFIG)
    is_legacy = "added_tokens_decoder" not in config
    if is_legacy:
        with faults_of(found.place(names.SPECIAL_TOKENS_MAP), names.SPECIAL_TOKENS_MAP):
            mapped = _upgraded(found.json(names.SPECIAL_TOKENS_MAP))
            _ = list(_token_entries(mapped))
    with faults_of(found.place(names.TOKENIZER_CONFIG), names.TOKENIZER_CONFIG):
        config = _upgraded(config)
        if is_legacy:
            more = [*config.get(MORE_SPECIAL, ()), *mapped.get(MORE_SPECIAL, ())]
            config |= mapped | ({MORE_SPECIAL: more} if more else {})
        config = _with_class(config, found)
        entries = list(_token_entries(config))
        config = _with_roles(_as_text(config), document, found.document.get("role_to_token") or {})
        listed = {
            int(id): added_entry({**entry, "id": int(id)})
            for id, entry in config.get("added_tokens_decoder", {}).items()
        }
        config["chat_template"] = _templates(config, found)
        to_json(config)  # It refuses NaN, which Python reads but JSON cannot hold.
    if is_legacy:
        with faults_of(found.place(names.ADDED_TOKENS), names.ADDED_TOKENS):
            listed = _listed_apart(found.json(names.ADDED_TOKENS), document, config)
    document["added_tokens"] = _added_tokens(document, listed, entries, found.origin)
    _apply_settings(document, config, found.origin)
    if family_of(config) in ADDS_BOS:
        with faults_of(found.origin):
            _apply_bos_and_eos(document, config)
    return document, config


def _upgraded(written: Json) -> Json:
    """The config with its keys spelled so that both transformers 4 and 5 read them."""
    config = {key: value for key, value in written.items() if key not in _OF_THE_SAVING_MACHINE}
    if "max_len" in config:
        config.setdefault("model_max_length", config.pop("max_len"))
    if isinstance(config.get("extra_special_tokens"), list):
        listed = config.pop("extra_special_tokens")
        config[MORE_SPECIAL] = listed or config.get(MORE_SPECIAL)
    if not isinstance(config.get(MORE_SPECIAL) or [], list):
        raise InputError(f"{MORE_SPECIAL} must be a list of tokens.")
    if config.get(MORE_SPECIAL) is None:
        config.pop(MORE_SPECIAL, None)
    return config


def _with_class(config: Json, found: FoundFiles) -> Json:
    """The config with `tokenizer_class` stated. `config.json` may imply it, but is not kept."""
    config = dict(config)
    name = config.pop("tokenizer_class", None)
    if not name:
        model = found.json(names.MODEL_CONFIG)
        name = model.get("tokenizer_class") or class_for(model.get("model_type"))
        if not name and "model_type" in model:
            warn(
                f"{found.origin} leaves its class to the model type {shown(model['model_type'])}, "
                f"which isotok does not know. To keep it, add tokenizer_class to "
                f"{names.TOKENIZER_CONFIG}."
            )
    if not isinstance(name or "", str):
        raise InputError(f"tokenizer_class must be a name, not {shown(name)}.")
    code = config.get("auto_map")
    if code and (not isinstance(code, dict) or "AutoTokenizer" in code):
        del config["auto_map"]
        warn(
            f"{found.origin}: auto_map and the class {shown(name)} are left out, since they name "
            f"code of the model's own. Only what {names.TOKENIZER} says is kept."
        )
        name = PLAIN_CLASS
    if config.pop("fast_tokenizer_files", None):
        warn(f"{found.origin}: the versions under fast_tokenizer_files are left out.")
    if name in ("TokenizersBackend", "PreTrainedTokenizer"):
        name = PLAIN_CLASS
    return config | ({"tokenizer_class": name} if name else {})


def _token_entries(config: Json) -> Iterator[str | Json]:
    """The tokens that transformers adds if the vocabulary lacks them, in its order."""
    roles = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
    tokens = [config.get(f"{role}_token") for role in roles]
    tokens += [*config.get(MORE_SPECIAL, ()), *(config.get(NAMED_SPECIAL[0]) or {}).values()]
    for token in filter(None, tokens):
        if isinstance(token, dict):
            yield added_entry({**token, "id": 0, "special": True})
        elif isinstance(token, str):
            yield token
        else:
            raise InputError(f"{shown(token)} stands where a special token should.")


def _as_text(config: Json) -> Json:
    def text(token: Any) -> Any:
        return token.get("content", token) if isinstance(token, dict) else token

    plain = {key: text(value) if key.endswith("_token") else value for key, value in config.items()}
    if MORE_SPECIAL in plain:
        plain[MORE_SPECIAL] = list(dict.fromkeys(map(text, plain[MORE_SPECIAL])))
    for key in NAMED_SPECIAL:
        if isinstance(plain.get(key), dict):
            plain[key] = {name: text(token) for name, token in plain[key].items()}
    return plain


def _with_roles(config: Json, document: Json, in_document: Json) -> Json:
    """The config with the roles that `tokenizer.json` or the class gives, or else guessed ones."""
    ids, family = assign_ids(document), family_of(config)
    roles = dict(CLASSES[family].roles) if family in CLASSES else {}
    for role in tokenizer_config.ROLES:
        if token := in_document.get(f"{role}_token", in_document.get(role)):
            roles[role] = token["content"] if isinstance(token, dict) else token
    roles = {role: token for role, token in roles.items() if token in ids}
    is_silent = not roles and not any(map(config.get, ROLE_KEYS))
    if is_silent and config.get("tokenizer_class") != PLAIN_CLASS:
        roles = tokenizer_config.guess_roles(document)
    more = config.get(MORE_SPECIAL, [])
    if family == "T5" and not any("<extra_id_" in str(token) for token in more):
        count = min(config.get("extra_ids", 100), _MAX_SENTINELS)
        sentinels = [token for n in range(count) if (token := f"<extra_id_{n}>") in ids]
        config = config | {MORE_SPECIAL: more + sentinels, "extra_ids": len(sentinels)}
    without_space = (token["content"] for token in document["added_tokens"] if not token["lstrip"])
    if (mask := mask_with_space(config)) in without_space and roles.get("mask") == mask:
        del roles["mask"]
    return {f"{role}_token": token for role, token in roles.items()} | config


def _templates(config: Json, found: FoundFiles) -> dict[str, str]:
    """The chat templates by name. If any has a file of its own, the config's are ignored."""
    in_files = {
        name.removeprefix(f"{names.MORE_TEMPLATES}/").removesuffix(".jinja"): found.text(name)
        for name in sorted(found.beside)
        if name.startswith(f"{names.MORE_TEMPLATES}/")
    }
    if default := found.text(names.CHAT_TEMPLATE):
        in_files = {tokenizer_config.DEFAULT_TEMPLATE: default} | in_files
    return in_files or tokenizer_config.templates_in(config.get("chat_template"))


def _listed_apart(ids: Json, document: Json, config: Json) -> dict[int, Json]:
    """The tokens of `added_tokens.json` whose text and id `tokenizer.json` does not use."""
    special = {token for _, token in tokenizer_config.named_tokens(config)}
    taken = {entry[key] for entry in document["added_tokens"] for key in ("id", "content")}
    entries = (
        added_entry({"id": id, "content": t, "special": t in special}) for t, id in ids.items()
    )
    return {
        entry["id"]: entry for entry in entries if taken.isdisjoint((entry["id"], entry["content"]))
    }


def _added_tokens(
    document: Json, listed: dict[int, Json], special: list[str | Json], origin: str
) -> list[Json]:
    """All added tokens. A token that `tokenizer.json` lacks takes the next free id."""
    ids = assign_ids(document)
    entries = {entry["content"]: entry for entry in document["added_tokens"]}
    added = dict(entries)
    for _, entry in sorted(listed.items()):
        added[entry["content"]] = entry
    for token in special:
        if isinstance(token, dict):
            added.setdefault(token["content"], token)
        elif token not in ids:
            added.setdefault(token, added_entry({"id": 0, "content": token, "special": True}))
    added.pop("", None)
    if added == entries:
        return list(document["added_tokens"])
    ids = assign_ids(document | {"added_tokens": added.values()})
    for id, entry in listed.items():
        if ids.get(entry["content"], id) != id:
            warn(
                f"{origin}: the added token {entry['content']!r} gets id {ids[entry['content']]}, "
                f"as in transformers, not {id}."
            )
    return [entry | {"id": ids[text]} for text, entry in added.items()]


def _apply_settings(document: Json, config: Json, origin: str) -> None:
    """Apply the config's keys that override the pipeline in both transformers 4 and 5."""
    known = CLASSES.get(family_of(config))
    for split, kind, step_type, key, option in (
        ("BertPreTokenizer", "normalizer", "BertNormalizer", "do_lower_case", "lowercase"),
        ("ByteLevel", "pre_tokenizer", "ByteLevel", "add_prefix_space", "add_prefix_space"),
    ):
        step, value = document[kind], config.get(key)
        applies = known and known.splits == (split,) and step and step["type"] == step_type
        if applies and isinstance(value, bool) and step[option] != value:
            document[kind] = step | {option: value}
            warn(f"{origin}: {key} in {names.TOKENIZER_CONFIG} overrules its {kind}.")


def _apply_bos_and_eos(document: Json, config: Json) -> None:
    """Make the template follow `add_bos_token` and `add_eos_token`, as transformers 4 does.

    A key that is absent changes nothing, since transformers 5 saves only the template.
    """
    ids, template = assign_ids(document), Template.read(document["post_processor"])
    found = {"add_bos_token": bool(template.before), "add_eos_token": bool(template.after)}
    wanted = found | {key: config[key] for key in found if isinstance(config.get(key), bool)}
    if wanted != found:
        named = {role: config.get(f"{role}_token") for role in ("bos", "eos")}
        roles = {role: t for role, t in named.items() if isinstance(t, str) and t in ids}
        document["post_processor"] = bos_eos_template(roles, ids, wanted)
