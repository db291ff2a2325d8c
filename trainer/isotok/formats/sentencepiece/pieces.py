"""A tokenizer as SentencePiece and GGUF store it: a score and a type for each token, no merges."""

from isotok.common.byte_level import FALLBACK_TOKENS
from isotok.formats import requirements
from isotok.formats.requirements import Refusal
from isotok.formats.sentencepiece.pipeline import Settings
from isotok.formats.sentencepiece.proto import TokenType
from isotok.formats.sentencepiece.spacing import MARK
from isotok.tokenizer_file import TokenizerFile


def token_types(tokenizer: TokenizerFile, symbols: tuple[str, ...] = ()) -> list[TokenType]:
    """The type of each token, in id order."""
    types = dict.fromkeys(FALLBACK_TOKENS if tokenizer.byte_fallback else (), TokenType.BYTE)
    types |= dict.fromkeys(symbols, TokenType.USER_DEFINED)
    for token in tokenizer.added:
        types[token.content] = TokenType.CONTROL if token.special else TokenType.USER_DEFINED
    if "unk" in tokenizer.roles:
        types[tokenizer.roles["unk"]] = TokenType.UNKNOWN
    return [
        types.get(token, TokenType.NORMAL) for token in requirements.tokens_in_id_order(tokenizer)
    ]


def scores(tokenizer: TokenizerFile, settings: Settings) -> list[float]:
    """The score of each token, in id order. Raises Refusal if scores cannot express the model."""
    if "unk" not in tokenizer.roles:
        raise Refusal("it needs an unknown token. Give a special token the role `unk`.")
    model, size = tokenizer.model, len(tokenizer.tokens)
    if tokenizer.byte_fallback:
        requirements.require_all_bytes(tokenizer)
    is_split = settings.splits_words or settings.splits_at_whitespace
    for token in requirements.ordinary_tokens(tokenizer) if is_split else ():
        if MARK in token[1:]:
            raise Refusal(f"it would match {token!r} across two words.")
    if tokenizer.format == "BPE":
        if not tokenizer.byte_fallback and not model.get("fuse_unk"):
            raise Refusal("it joins unknown characters into one token. Use `byte_fallback: true`.")
        return _merge_scores(tokenizer, settings)
    listed = [score for _, score in model["vocab"]]
    return listed + [0.0] * (size - len(listed))


def _merge_scores(tokenizer: TokenizerFile, settings: Settings) -> list[float]:
    """Scores that keep the order of the merges: SentencePiece makes the best token first."""
    order = requirements.merge_order(tokenizer)
    if tokenizer.model.get("ignore_merges"):
        requirements.require_reachable(tokenizer, exempt=settings.spacing.symbols)
    else:
        requirements.require_no_unlisted_merges(tokenizer)
    # The merged tokens share out their own ids in merge order, so most scores are minus the id.
    ids = [tokenizer.ids[token] for token in order]
    ranks = dict(zip(ids, sorted(ids), strict=True))
    return [-float(ranks.get(id, id)) for id in range(len(tokenizer.tokens))]


def caveat(tokenizer: TokenizerFile, settings: Settings) -> str | None:
    """A warning that describes the rare texts on which the export gives other ids, if any."""
    sentences = []
    if tokenizer.format == "Unigram":
        sentences.append(
            "SentencePiece and llama.cpp round the running sum of a text's Unigram scores. Where "
            "two splits of a word score the same or nearly so, they may pick the other, above all "
            "in long texts. `isotok verify --data` measures how often."
        )
    if settings.splits_at_whitespace:
        sentences.append(f"A {MARK} in the text will count as a space.")
    if settings.spares_leading_space:
        sentences.append(
            f"SentencePiece and llama.cpp put a {MARK} before every text, and llama.cpp after "
            "every special token. Metaspace does not where a space is there already, nor, with "
            "`prepend_scheme: first`, after a special token. Only those places get other ids."
        )
    if settings.form and settings.form["type"] == "Precompiled" and not settings.is_exact_map:
        sentences.append(
            "A letter with combining marks may be normalized differently, because tokenizer.json "
            "applies Precompiled to whole graphemes."
        )
    return " ".join(sentences) or None
