"""An output folder read back, as the run-time tokenizer and the exports both need it."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from isotok import _core
from isotok.errors import InputError
from isotok.models.formats import build_encoder
from isotok.text import Pipeline
from isotok.text.specs import complete
from isotok.tokenizer_file import faults_of
from isotok.tokenizer_file.ids import Lexicon
from isotok.tokenizer_file.names import CHAT_TEMPLATE, LOADER_CONFIG, TOKENIZER
from isotok.tokenizer_file.roles import ROLES
from isotok.tokenizer_file.template import Template


class Loaded:
    """Each part is built when first asked for, and is never changed afterwards."""

    def __init__(self, files: Mapping[str, bytes], origin: str = TOKENIZER) -> None:
        self._files = files
        self._origin = origin

    @cached_property
    def document(self) -> dict[str, Any]:
        with faults_of(self._origin):
            return dict(json.loads(self._files[TOKENIZER]))

    @cached_property
    def lexicon(self) -> Lexicon:
        with faults_of(self._origin):
            return Lexicon.read(self.document)

    @cached_property
    def pipeline(self) -> Pipeline:
        normalizer, pre_tokenizer = self.spec("normalizer"), self.spec("pre_tokenizer")
        return Pipeline(normalizer, pre_tokenizer, tuple(self.lexicon.added))

    @cached_property
    def template(self) -> Template:
        with faults_of(self._origin):
            template = Template.read(self.spec("post_processor"))
            for id in (*template.before, *template.after):
                if id not in self.lexicon.tokens:
                    raise InputError(f"the post_processor adds id {id}, which no token has.")
            return template

    @cached_property
    def encoder(self) -> _core.Encoder:
        with faults_of(self._origin):
            return build_encoder(self.document["model"], self.pipeline.byte_level)

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(json.loads(self._files.get(LOADER_CONFIG, b"{}")))

    @cached_property
    def roles(self) -> dict[str, str]:
        """The token of each role that has one."""
        named = {role: self.config.get(f"{role}_token") for role in ROLES}
        named["unk"] = self.lexicon.unknown or named["unk"]
        return {
            role: token
            for role, token in named.items()
            if isinstance(token, str) and token in self.lexicon.ids
        }

    @property
    def chat_template(self) -> str | None:
        return self._files.get(CHAT_TEMPLATE, b"").decode() or None

    def spec(self, kind: Any) -> dict[str, Any] | None:
        """One of the four parts around the model, with its defaults filled in."""
        return complete(kind, self.document.get(kind))
