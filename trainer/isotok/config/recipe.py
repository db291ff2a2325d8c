"""A config with its preset or `like:` applied: all that shapes the result, spelled out."""

from collections.abc import Mapping
from typing import Any

from isotok.common.frozen import frozen_value
from isotok.config.forbidden import fitted
from isotok.config.given_tokens import GivenTokens
from isotok.config.schema import Config
from isotok.models.forbidden import Forbidden
from isotok.models.learners import LEARNERS
from isotok.models.options import Extension, Options, Parity, Superwords
from isotok.text import AddedToken, Pipeline
from isotok.text.decoders.default import space_mark
from isotok.text.model_formats import Format
from isotok.text.specs import Spec, find
from isotok.tokenizer_file import TokenizerFile


@frozen_value
class Recipe:
    """What to train: the pipeline, the given tokens and the model's options."""

    config: Config
    """The config itself, for the options that no preset sets."""
    model: str
    sizes: tuple[int, ...]
    normalizer: Spec | None
    pre_tokenizer: Spec | None
    post_processor: Spec | None
    """The post-processor. Its token ids are all zero until the vocabulary is known."""
    decoder: Spec | None
    byte_fallback: bool
    prefix: str
    suffix: str
    given_tokens: GivenTokens
    roles: Mapping[str, str]
    chat_template: str | None
    model_settings: Mapping[str, Any]
    original: TokenizerFile | None
    """The tokenizer that `like` or `extend` names. The result inherits its tokenizer files."""
    base: TokenizerFile | None = None
    """The tokenizer that `extend` continues."""
    extension: Extension | None = None
    superwords: Superwords | None = None
    parity: Parity | None = None
    required: tuple[bytes, ...] = ()
    """The words that `required_tokens` stands for, sorted."""

    @property
    def learner(self) -> str:
        """The learner's name in `LEARNERS`."""
        objective = self.config.objective
        return objective if objective in LEARNERS else self.model

    @property
    def format(self) -> Format:
        return LEARNERS[self.model].format

    @property
    def tokens(self) -> tuple[AddedToken, ...]:
        """The special, added and reserved tokens, in id order."""
        return tuple(self.given_tokens)

    @property
    def new_tokens(self) -> list[str]:
        """The given tokens that do not come from a base."""
        old = self.base.ids if self.base else {}
        return [token.content for token in self.given_tokens if token.content not in old]

    @property
    def byte_level(self) -> bool:
        return find("ByteLevel", self.normalizer, self.pre_tokenizer) is not None

    @property
    def fallback_space_mark(self) -> str | None:
        """The character that stands for a space, if the model has byte fallback."""
        return space_mark(self.normalizer, self.pre_tokenizer) if self.byte_fallback else None

    @property
    def huggingface(self) -> bool:
        return self.config.compat == "huggingface"

    @property
    def forbidden(self) -> Forbidden | None:
        entries = self.config.forbidden_tokens
        return fitted(entries, self.normalizer) if entries else None

    def pipeline(self) -> Pipeline:
        """The pipeline that counting runs."""
        if self.huggingface:  # The trainers of tokenizers count special tokens as plain text.
            return Pipeline(self.normalizer, self.pre_tokenizer)
        return Pipeline(self.normalizer, self.pre_tokenizer, self.tokens, for_counting=True)

    def options(self, threads: int = 1) -> Options:
        """The options that the learner takes."""
        config = self.config
        return Options(
            learner=self.learner,
            sizes=self.sizes,
            given_tokens=(*(self.base.ids if self.base else ()), *self.new_tokens),
            byte_level=self.byte_level,
            byte_fallback=self.byte_fallback,
            prefix=self.prefix,
            suffix=self.suffix,
            min_frequency=config.min_frequency,
            max_token_length=config.max_token_length,
            forbidden=self.forbidden,
            private=config.allow_private_tokens or self.huggingface,
            required=self.required,
            limit_alphabet=config.limit_alphabet,
            character_coverage=config.character_coverage,
            initial_alphabet=self._initial_alphabet(),
            character_boundaries=config.character_boundaries,
            huggingface=self.huggingface,
            extension=self.extension,
            superwords=self.superwords,
            parity=self.parity,
            threads=threads,
        )

    def _initial_alphabet(self) -> tuple[str, ...]:
        if self.byte_level:
            return ()
        given = (*self.config.initial_alphabet, *sorted(set(b"".join(self.required).decode())))
        # Decoders turn the mark into a space before they join fallback bytes, so it needs a token.
        mark = self.fallback_space_mark
        if mark and mark not in given and not (self.huggingface or self.base):
            return (*given, mark)
        return given
