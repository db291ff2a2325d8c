"""The options that shape the shards, and the layout that they give for a tokenizer."""

import re
from typing import NamedTuple

import numpy as np

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.config.run import parse_size
from isotok.errors import ConfigError, shown, suggest
from isotok.token_shards.formats import NAMES, TOKENIZER_COPY, ShardFormat, format_named
from isotok.tokenizer import Tokenizer

_SHARDS_IN_SOURCE = 64
_LEAST_INPUT, _MOST_INPUT = 2**24, 2**30
_LEAST_BARE_SIZE = 10_000  # A smaller number with no unit was hardly meant as bytes.

_ENDS_TEXT = re.compile(r"end.?of.?(text|doc|sentence)|^</s>$|^<\|?eo[sd]\|?>$", re.I)
_ENDS_TURN = re.compile(r"im_end|eot|end.?of.?turn|^<\|(end|return)\|>$", re.I)


@frozen_value
class ShardOptions:
    """The arguments of `isotok.tokenize` that shape its result."""

    format: str
    shuffle: int | None = None
    end_token: str | None = None
    dtype: str | None = None
    input_per_shard: int | str | None = None
    add_special_tokens: bool = True
    parse_special_tokens: bool = False
    tokenizer_name: str | None = None


class ShardLayout(NamedTuple):
    """How documents are stored as ids. Each task gets the layout, and the manifest records it."""

    format: str
    dtype: str
    end_token: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    """The ids around each document."""
    parse_special_tokens: bool


def layout_for(tokenizer: Tokenizer, options: ShardOptions) -> ShardLayout:
    """Work out the layout. Options that cannot work are refused here, before text is read."""
    if options.format not in NAMES:
        wrong = options.format
        raise ConfigError(f"{shown(wrong)} is not a format of shards. {suggest(wrong, NAMES)}")
    if (seed := options.shuffle) is not None and (type(seed) is not int or seed < 0):
        raise ConfigError(f"shuffle is {shown(seed)}. Give a seed: a whole number from 0 up.")
    input_size(options, None)
    format = format_named(options.format)
    end_token = _end_token(tokenizer, options.end_token)
    end = (tokenizer.vocab[end_token],)
    template = tokenizer.parsed.template
    before, after = (template.before, template.after) if options.add_special_tokens else ((), ())
    if format.separator_first:
        before = before if before[:1] == end else end + before
        after = after[:-1] if after[-1:] == end else after
    else:
        after = after if after[-1:] == end else after + end
    dtype = _dtype(format, options, tokenizer.parsed.size)
    return ShardLayout(
        options.format, dtype, end_token, before, after, options.parse_special_tokens
    )


def tokenizer_name(tokenizer: Tokenizer, options: ShardOptions, output: str) -> str:
    """What the set calls its tokenizer. If the trainer loads that name, it is the copy's path."""
    is_loaded = format_named(options.format).names_tokenizer
    default = storage.join(output, TOKENIZER_COPY) if is_loaded else tokenizer.fingerprint
    name = options.tokenizer_name or default
    if "|" in name or not name.isprintable():
        raise ConfigError(
            f"The tokenizer's name {shown(name)} must be one line with no | in it. Give another "
            "with --tokenizer-name."
        )
    return name


def input_size(options: ShardOptions, source_size: int | None) -> int:
    """The bytes of input for each token shard. Neither workers nor other sources affect them."""
    if options.input_per_shard is None:
        wanted = 1 << ((source_size or 2**30) // _SHARDS_IN_SOURCE).bit_length()
        return min(max(wanted, _LEAST_INPUT), _MOST_INPUT)
    try:
        size = parse_size(options.input_per_shard)
    except ValueError as error:
        raise ConfigError(f"--input-per-shard: {error}.") from None
    if size < _LEAST_BARE_SIZE and str(options.input_per_shard).strip()[-1].isdigit():
        raise ConfigError(f"--input-per-shard {size} needs a unit. Write {size}MB, or {size}B.")
    return size


def _end_token(tokenizer: Tokenizer, given: str | None) -> str:
    token = tokenizer.roles.get("eos") if given is None else given
    if token is None:
        problem = "no `eos` token to end documents with"
    elif token not in tokenizer.vocab:
        problem = f"no token {token!r}"
    elif given is None and _ends_turns(tokenizer, token):
        problem = f"the `eos` token {token!r}, which ends a turn of a chat and not a document"
    else:
        return token
    special = [added.content for added in tokenizer.parsed.added if added.special]
    special.sort(key=lambda candidate: not _ENDS_TEXT.search(candidate))
    remedy = (
        f"Name the model's separator with --end-token. It has {', '.join(map(shown, special[:8]))}"
        if special
        else "Add one, with `special_tokens` in training or under `extend`"
    )
    raise ConfigError(f"The tokenizer has {problem}. {remedy}.")


def _ends_turns(tokenizer: Tokenizer, token: str) -> bool:
    """Llama 2's `</s>` ends both turns and documents, so a usual name for the latter prevails."""
    is_spelled = any(token in template for template in tokenizer.parsed.chat_templates)
    return bool(is_spelled or _ENDS_TURN.search(token)) and not _ENDS_TEXT.search(token)


def _dtype(format: ShardFormat, options: ShardOptions, size: int) -> str:
    fitting = [dtype for dtype, largest in format.dtypes.items() if size <= largest]
    dtype = options.dtype or (fitting or list(format.dtypes)[-1:])[0]
    if dtype not in format.dtypes:
        raise ConfigError(
            f"{options.format} has no id type {shown(dtype)}. {suggest(dtype, format.dtypes)}"
        )
    if size - 1 > np.iinfo(dtype).max:
        remedy = f"Use --dtype {fitting[0]}" if fitting else "Choose another format"
        raise ConfigError(f"The tokenizer's highest id, {size - 1:,}, is no {dtype}. {remedy}.")
    return dtype
