"""The one in-memory form of a tokenizer, whether it was trained here or read from elsewhere."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, field, replace
from functools import cached_property
from typing import Self, cast

from isotok import _core
from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.common.frozen import frozen_value
from isotok.errors import InputError
from isotok.storage.small_files import decode_text
from isotok.text import AddedToken, Pipeline
from isotok.text.model_formats import Format, build_encoder
from isotok.text.post_processors import Layout, Template, layout_of, tokens_used
from isotok.text.specs import Spec, flatten
from isotok.tokenizer_file import control, tokenizer_config
from isotok.tokenizer_file.ids import assign_ids, tokens_by_id
from isotok.tokenizer_file.names import CARRIED, CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG
from isotok.tokenizer_file.parsing import Json, added_entry, canonical, faults_of, parse_json
from isotok.tokenizer_file.writing import to_json, tokenizer_json


@frozen_value
class TokenizerFile:
    """A tokenizer's parsed files. They must not be changed, since derived values are cached."""

    document: Json = field(repr=False)
    """`tokenizer.json` in format 1.0, with every default filled in."""
    config: Json
    """`tokenizer_config.json` without its chat templates. It is empty if there is no such file."""
    chat_template: str | None = None
    origin: str = TOKENIZER
    """What error messages call this tokenizer."""
    more_templates: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The chat templates other than the default, by name."""
    carried: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The tokenizer files that are passed on unread, such as `vocab.txt`."""

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], origin: str = TOKENIZER) -> Self:
        """The inverse of `to_files`. Those files state every role, so none is guessed."""
        written, config = (
            parse_json(decode_text(files.get(name, b"{}"), name), name)
            for name in (TOKENIZER, TOKENIZER_CONFIG)
        )
        with faults_of(origin):
            if template := files.get(CHAT_TEMPLATE):
                config["chat_template"] = template.decode()
            return cls.from_parts(canonical(written), config, files, origin)

    @classmethod
    def from_parts(
        cls, document: Json, config: Json, files: Mapping[str, bytes], origin: str
    ) -> Self:
        """From a checked `tokenizer.json`, its config, and the other files of its folder."""
        templates = tokenizer_config.templates_in(config.pop("chat_template", None))
        default = templates.pop(tokenizer_config.DEFAULT_TEMPLATE, None) or None
        carried = {name: files[name] for name in CARRIED if name in files}
        return cls(document, config, default, origin, templates, carried)

    @classmethod
    def assemble(
        cls,
        model: Json,
        added: Iterable[AddedToken],
        ids: Mapping[str, int],
        specs: Mapping[str, Spec | None],
        config: Json,
        chat_template: str | None = None,
    ) -> Self:
        """A new tokenizer. `specs` holds the complete normalizer, pre_tokenizer and so on."""
        in_order = sorted(added, key=lambda token: ids[token.content])
        entries = [added_entry({"id": ids[token.content], **asdict(token)}) for token in in_order]
        head = {"version": "1.0", "truncation": None, "padding": None, "added_tokens": entries}
        return cls({**head, **specs, "model": model}, config, chat_template)

    def to_files(self) -> dict[str, bytes]:
        """The content of each file, by name. Every folder that isotok writes comes from here."""
        files = {TOKENIZER: tokenizer_json(self.document), **self.carried}
        config = dict(self.config)
        if self.more_templates:  # A file for the default would hide the others from transformers.
            default = {tokenizer_config.DEFAULT_TEMPLATE: self.chat_template}
            named = (default | dict(self.more_templates)).items()
            config["chat_template"] = [{"name": n, "template": t} for n, t in named if t]
        elif self.chat_template:
            files[CHAT_TEMPLATE] = self.chat_template.encode()
            config["chat_template"] = self.chat_template  # transformers.js looks only here.
        if config:
            files[TOKENIZER_CONFIG] = to_json(config)
        return files

    @property
    def model(self) -> Json:
        return cast(Json, self.document["model"])

    @property
    def format(self) -> Format:
        return cast(Format, self.model["type"])

    @property
    def prefix(self) -> str:
        return self.model.get("continuing_subword_prefix") or ""

    @property
    def suffix(self) -> str:
        return self.model.get("end_of_word_suffix") or ""

    @property
    def byte_fallback(self) -> bool:
        return bool(self.model.get("byte_fallback"))

    @property
    def normalizers(self) -> list[Spec]:
        return flatten(self.document["normalizer"])

    @property
    def pre_tokenizers(self) -> list[Spec]:
        return flatten(self.document["pre_tokenizer"])

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id that `tokenizers` gives each token, added tokens included."""
        return assign_ids(self.document)

    @cached_property
    def tokens(self) -> dict[int, str]:
        """The token of each id, in id order. Raises InputError if two tokens share one."""
        with faults_of(self.origin):
            return tokens_by_id(self.document, self.ids)

    @cached_property
    def size(self) -> int:
        """One more than the highest id."""
        return max(self.ids.values(), default=-1) + 1

    @cached_property
    def added(self) -> dict[AddedToken, int]:
        """The added tokens, special or not, with their ids."""
        entries = {entry["content"]: entry for entry in self.document["added_tokens"]}
        return {AddedToken.from_entry(entry): self.ids[text] for text, entry in entries.items()}

    @cached_property
    def special_ids(self) -> frozenset[int]:
        return frozenset(id for token, id in self.added.items() if token.special)

    @cached_property
    def given_ids(self) -> frozenset[int]:
        """The ids of the tokens that were not learned: the added tokens and `named_tokens`."""
        named = (self.ids[token] for token in self.named_tokens if token in self.ids)
        return frozenset([*self.added.values(), *named])

    @property
    def named_tokens(self) -> list[str]:
        """The tokens that a role, the template, the padding or any key of the config names."""
        named = [token for _, token in tokenizer_config.named_tokens(self.config)]
        if padding := self.document["padding"]:
            named.append(padding["pad_token"])
        present = [token for token in named if token in self.ids]
        return [*self.roles.values(), *tokens_used(self.document["post_processor"]), *present]

    @cached_property
    def fallback_bytes(self) -> dict[int, int]:
        """The byte that each fallback token stands for, by the token's id."""
        tokens = FALLBACK_TOKENS if self.byte_fallback else ()
        return {self.ids[token]: byte for byte, token in enumerate(tokens) if token in self.ids}

    @property
    def unknown(self) -> str | None:
        """The token that the model gives for text that it cannot encode."""
        id = self.model.get("unk_id")
        return self.model.get("unk_token") if id is None else self.model["vocab"][id][0]

    @cached_property
    def roles(self) -> dict[str, str]:
        """The token of each role that has one. For `unk`, the model outranks the config."""
        named = {role: self.config.get(f"{role}_token") for role in tokenizer_config.ROLES}
        named["unk"] = self.unknown or named["unk"]
        named["mask"] = self.config.get("mask_token", tokenizer_config.mask_with_space(self.config))
        return {role: t for role, t in named.items() if isinstance(t, str) and t in self.ids}

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.document["normalizer"], self.document["pre_tokenizer"], self.added)

    def layout(self, texts: int, add_special: bool) -> Layout:
        """The template's parts for one text or a pair. Raises InputError for an unknown id."""
        with faults_of(self.origin):
            layout = layout_of(self.document["post_processor"], texts, add_special)
            for id in (id for part in layout for id in part.ids):
                if id not in self.tokens:
                    raise InputError(f"the post_processor adds id {id}, which no token has.")
            return layout

    @cached_property
    def template(self) -> Template:
        self.layout(1, True)  # This checks the ids.
        with faults_of(self.origin):
            return Template.read(self.document["post_processor"])

    @cached_property
    def encoder(self) -> _core.Encoder:
        with faults_of(self.origin):
            return build_encoder(self.model, self.pipeline.byte_level)

    @property
    def chat_templates(self) -> list[str]:
        return list(filter(None, [self.chat_template, *self.more_templates.values()]))

    @cached_property
    def control_tokens(self) -> frozenset[str]:
        """The special tokens, `named_tokens`, and the added tokens that mark a chat's parts."""
        special = (token.content for token in self.added if token.special)
        chat = control.chat_tokens((token.content for token in self.added), self.chat_templates)
        return frozenset([*special, *self.named_tokens, *chat])

    def encoding(self, parse_special: bool) -> tuple[Pipeline, _core.Encoder]:
        """What encodes text. Without `parse_special`, a control token's spelling is plain text."""
        return (self.pipeline, self.encoder) if parse_special else self._plain_encoding

    @cached_property
    def _plain_encoding(self) -> tuple[Pipeline, _core.Encoder]:
        tokens, pipeline = self.control_tokens, self.pipeline
        added = [replace(token, special=token.content in tokens) for token in self.added]
        if added != list(self.added):
            pipeline = Pipeline(self.document["normalizer"], self.document["pre_tokenizer"], added)
        encoder = control.encoder_without(tokens, self.model, pipeline.byte_level, self.encoder)
        return pipeline, encoder
