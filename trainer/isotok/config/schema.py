"""Every key of a config. The docstrings are the descriptions that editors show."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from isotok.common.validation import after, limits
from isotok.config.field_types import (
    Count,
    Location,
    OneOrMore,
    Positive,
    Size,
    Slots,
    in_json_schema,
)
from isotok.config.places import KeyPath, Places
from isotok.config.presets import PresetName
from isotok.config.run import Run
from isotok.config.section import Section, as_json
from isotok.config.sections import (
    AnyTokenizer,
    Extend,
    ForbiddenTokens,
    Parity,
    RequiredTokens,
    Roles,
    Sources,
    Superwords,
    Tokens,
)
from isotok.config.sources import Balance, Holdout
from isotok.config.split import AnySplit
from isotok.config.tokenizer_config import TokenizerConfig
from isotok.errors import ConfigError
from isotok.formats.exports import ExportName
from isotok.models.learners import LearnerName

Component = Annotated[Any, in_json_schema({"type": ["object", "array", "string", "null"]})]
"""A part of the pipeline, which `text.specs` checks."""
Affix = Annotated[str, limits(max_length=100)]


def is_template(text: str) -> bool:
    """Whether `chat_template` is the template itself, not the name of its file."""
    return "{{" in text or "{%" in text


def _ascending(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if len(set(sizes)) < len(sizes):
        raise ValueError("a size is listed twice")
    return tuple(sorted(sizes))


def _characters(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set("".join(texts))))


class Config(Section):
    """The options of a training run, checked and immutable.

    Each keyword is a key of docs/reference/config.md. Only `corpus` and `vocab_size` (or `extend`)
    are required. `isotok.config.load` makes a `Config` from a file, and explains mistakes better.

    >>> config = isotok.Config(corpus="data", preset="gpt2", vocab_size=1000)
    >>> len(isotok.train(config))
    1000
    """

    corpus: Annotated[Sources, limits(min_length=1)]
    """Files, folders, globs or URLs, each alone or as a map with options."""
    balance: Balance | None = None
    """Evens out the shares of all the sources and groups."""
    holdout: Holdout | None = None
    """The fraction of documents to keep out of training, and to evaluate on."""
    deduplicate: bool = False
    """Count each distinct document once."""
    deduplicate_lines: bool = False
    """Count a line of 16 bytes or more once, however often it occurs."""

    preset: PresetName | None = None
    """A ready-made pipeline, which the other keys override."""
    like: AnyTokenizer = None
    """Take the pipeline and special tokens of this tokenizer: a file, a folder or a hub name."""
    extend: Extend | None = None
    """Add tokens to an existing tokenizer."""
    model: LearnerName | None = None
    """The kind of vocabulary."""
    objective: Literal["likelihood", "fewest_tokens"] = "likelihood"
    """What a Unigram vocabulary is chosen for."""
    normalizer: Component = None
    """How text is cleaned, written as in tokenizer.json. A list means Sequence."""
    split: AnySplit | None = None
    """A byte-level split, in place of pre_tokenizer: options, a preset's name, or patterns."""
    pre_tokenizer: Component = None
    """How text is split into words, written as in tokenizer.json. A list means Sequence."""
    post_processor: Component = None
    """The post-processor as in tokenizer.json, without ids, or a template such as "<s> $A </s>"."""
    decoder: Component = None
    """The decoder as in tokenizer.json. The default undoes as much of the pipeline as it can."""
    byte_fallback: bool | None = None
    """Spell unknown characters with 256 byte tokens."""
    continuing_subword_prefix: Affix | None = None
    """Marks a token that does not start a word. "##" for WordPiece."""
    end_of_word_suffix: Affix | None = None
    """Marks a token that ends a word."""

    vocab_size: Annotated[OneOrMore[Size], after(_ascending)] = ()
    """The number of tokens, special ones included. A list writes one folder per size."""
    on_shortfall: Literal["warn", "error", "pad"] = "error"
    """What to do when the corpus cannot fill the size."""
    special_tokens: Tokens | None = None
    """The special tokens, in id order. They replace the preset's."""
    roles: Roles | None = None
    """What special tokens are for."""
    special_position: Literal["first", "last"] | None = None
    """Whether special, added and reserved tokens stand before or after the learned ones."""
    reserved_tokens: Slots = 0
    """How many spare special tokens, <|reserved_0|> and on, follow the others."""
    sentinels: Slots | None = None
    """How many of T5's <extra_id_N> take the last ids, in descending order."""
    added_tokens: Tokens | None = None
    """Tokens that are kept whole, but are not special."""
    chat_template: Location | None = None
    """A Jinja file, or the template itself."""
    tokenizer_config: TokenizerConfig | None = None
    """More keys for tokenizer_config.json, such as model_max_length or padding_side."""

    min_frequency: Count = 0
    """The lowest count at which a pair still merges, or at which wordlevel keeps a word."""
    min_word_count: Positive = 1
    """Drop the words that the whole corpus has fewer times than this."""
    max_distinct_words: Positive | None = None
    """Learn from an unbiased sample of the word table, of at most this many words."""
    max_token_length: Positive | None = None
    """The longest token allowed: in bytes at byte level, else in characters."""
    min_documents: Positive | None = None
    """Drop tokens that fewer documents use, unless a kept token is merged from them."""
    forbidden_tokens: ForbiddenTokens = ()
    """Texts, or {pattern: ...}. No learned token contains a match."""
    allow_private_tokens: bool = False
    """Let a learned token hold an email address, a URL's host, an IP address or a key."""
    required_tokens: RequiredTokens = ()
    """Texts, {digits: 3} or {spaces: 16}. Each text is sure to encode to one ordinary token."""
    limit_alphabet: Positive | None = None
    """Keep only this many of the commonest characters."""
    character_coverage: Annotated[Decimal, limits(gt=0, le=1)] | None = None
    """Keep the commonest characters that make up this part of the text."""
    initial_alphabet: Annotated[OneOrMore[str], after(_characters)] = ()
    """Characters to keep even if the corpus lacks them."""
    character_boundaries: bool = False
    """Forbid tokens that join part of one character to another."""
    superwords: Superwords | None = None
    """Let late merges span words."""
    parity: Parity | None = None
    """Give each merge to the group that is worst compressed."""
    compat: Literal["huggingface"] | None = None
    """Give the vocabulary, ids and merges of the tokenizers 0.23 trainers."""

    run: Run = Run.unchecked({})
    """Where and with what the job runs. Nothing here changes the result."""
    output: Location | None = None
    """The folder to write: a local path, s3:// or gs://."""
    export: OneOrMore[ExportName] = ()
    """Other formats to write beside tokenizer.json."""

    _places: Places = Places()

    def error(self, key: KeyPath, message: str) -> ConfigError:
        """An error that points at where a key was written."""
        return self._places.error(key, message)

    def to_data(self) -> dict[str, Any]:
        """Return the keys that were given, as JSON data that `load` reads again.

        A corpus or tokenizer that lives in memory is only described, so it cannot be read again.

        >>> isotok.Config(corpus="data", vocab_size=1000).to_data()
        {'corpus': [{'path': 'data'}], 'vocab_size': [1000]}
        """
        return as_json(self.to_keys())
