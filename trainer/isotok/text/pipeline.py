"""A normalizer, a pre-tokenizer and added tokens, put together."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from isotok import _core
from isotok.common.strings import Strings
from isotok.text import cuts
from isotok.text.added import AddedToken, FindTokens
from isotok.text.chains import chained
from isotok.text.counter import CountingPlan, WordCounter
from isotok.text.fingerprint import fingerprint
from isotok.text.normalizers.byte_level import Spell, Unspell
from isotok.text.pre_tokenizers.training_only import TrainingOnlySplit
from isotok.text.scanners import Scanned
from isotok.text.specs import Spec, build_steps, complete, find, flatten, split_name
from isotok.text.steps import Pieces, Splitter, Step, run
from isotok.text.unicode import Positions

_MOST_SPECS_IN_A_SCANNER = 3


class Segments(NamedTuple):
    """Documents as the encoder takes them. Document i is `texts[first[i]:first[i + 1]]`."""

    texts: Strings
    added: NDArray[np.int32]
    """The index of the added token that each text is, or -1."""
    first: Positions
    scanner: _core.Scanner | None
    """What splits the plain texts into words. None if they are words already."""


class Aligned(NamedTuple):
    """The words and added tokens of one text, in order."""

    texts: Strings
    added: NDArray[np.int32]
    origins: Positions
    """For each byte of `texts.content`, the index of the original character it stands for."""


class ReadingPipeline(Protocol):
    """What reading a corpus needs of a `Pipeline`, which documents these members.

    Training reads with the pipeline itself. `eval` and `tokenize` cut documents by other rules.
    """

    cut_context: int

    @property
    def fingerprint(self) -> str: ...

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None: ...


class Pipeline:
    """The steps that turn text into words: a normalizer, a pre-tokenizer and added tokens.

    A model learns and encodes each word apart, so no token spans two words. `Tokenizer.pipeline`
    is a tokenizer's own pipeline. A pipeline is immutable, and its bulk work releases the GIL, so
    threads may share one.

    Args:
        normalizer: A normalizer as a config or tokenizer.json writes it: the name of a type, a
            dict, or a list of those. None leaves the text unchanged.
        pre_tokenizer: A pre-tokenizer, written in the same way. None does not split the text.
        added: The tokens to find in the text. No step changes or splits them.
        for_counting: Whether a pipeline that has no split gets the split that training uses.

    Raises:
        ConfigError: If the normalizer or the pre-tokenizer is not valid.

    >>> from isotok.text import Pipeline
    >>> Pipeline(["NFKC", "Lowercase"], "Whitespace").words("Hello, World")
    [b'hello', b',', b'world']
    """

    cut_context = cuts.CONTEXT

    def __init__(
        self,
        normalizer: Any,
        pre_tokenizer: Any,
        added: Iterable[AddedToken] = (),
        for_counting: bool = False,
    ) -> None:
        self._normalizers = flatten(complete("normalizer", normalizer))
        self._splits = flatten(complete("pre_tokenizer", pre_tokenizer))
        if self._normalizers and self._splits and _undoes(self._normalizers[-1], self._splits[0]):
            del self._splits[0]
        self._added = tuple(added)
        self._normalizing = build_steps("normalizer", self._normalizers)
        splitting = _splitting_steps(self._splits)
        self._adds_split = for_counting and not any(isinstance(s, Splitter) for s in splitting)

        self.byte_level = _ends_in_bytes([*self._normalizing, *splitting])
        if self.byte_level and splitting and isinstance(splitting[-1], Spell):
            splitting.pop()
        elif self.byte_level:
            splitting.append(Unspell())
        if self._adds_split:
            splitting.append(TrainingOnlySplit())
        self._splitting = chained(splitting)
        self._steps = self._assemble(parse_special=True)
        self._verdicts: cuts.Verdicts = {}
        self._needs_origins = _needs_origins(self._steps)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the steps. It is equal for pipelines that differ only in notation."""
        return fingerprint(self._normalizers, self._splits, self._added, self._adds_split)

    def normalize(self, text: str) -> str:
        """Return `text` after the normalizer. Added tokens are normalized like any other text.

        >>> from isotok.text import Pipeline
        >>> Pipeline(["NFD", "StripAccents", "Lowercase"], None).normalize("Crème Brûlée")
        'creme brulee'
        """
        return self._normalize_each([text])[0]

    def words(self, text: str) -> list[bytes]:
        """Normalize and split `text`, and return its words. Added tokens are left out.

        Each word is raw UTF-8, so in a byte-level pipeline a space is a space and not `Ġ`. Patterns
        run on the `regex` package, so that this method can check the native code.

        >>> from isotok.text import Pipeline
        >>> Pipeline(None, {"type": "ByteLevel", "add_prefix_space": False}).words("It's 42 km")
        [b'It', b"'s", b' 42', b' km']
        """
        return self._words(self._steps_on_regex, text)

    def native_words(self, text: str) -> list[bytes]:
        """The same result as `words`, from the native scanners and matchers that training runs."""
        return self._words(self._steps, text)

    def find_cut(self, buffer: bytes | memoryview, start: int, stop: int) -> int | None:
        """The first position in [start, stop) where a document may be cut with no word changed.

        It looks at most `cut_context` bytes either way. What follows a cut is marked `continues`.
        """
        if not any(isinstance(step, Splitter) for step in self._steps):
            return None
        return cuts.find_cut(self._steps, self._verdicts, buffer, start, stop)

    def counter(self) -> WordCounter:
        return WordCounter(self._counting_plan)

    def steps(self, parse_special_tokens: bool = True) -> Sequence[Step]:
        return self._steps if parse_special_tokens else self._steps_without_special

    def native_steps(self, parse_special_tokens: bool) -> list[_core.Step] | None:
        """The steps for running the whole pipeline in one native call, if that is possible.

        None if a step runs partly in Python, or needs to know where each byte came from.
        """
        steps = self.steps(parse_special_tokens)
        natives = [native for step in steps if (native := step.native)]
        return natives if len(natives) == len(steps) and not self._needs_origins else None

    def segments(
        self, documents: Strings, continues: bool = False, parse_special_tokens: bool = True
    ) -> Segments:
        """Run every step but a final native split, which the encoder does as it goes."""
        steps = self.steps(parse_special_tokens)
        scanner = steps[-1].scanner if steps and isinstance(steps[-1], Splitter) else None
        pieces = Pieces.of(documents, continues, self._needs_origins)
        pieces = run(steps[:-1] if scanner else steps, pieces)
        first = pieces.rows.searchsorted(np.arange(len(documents) + 1))
        return Segments(pieces.texts, pieces.added, first, scanner)

    def aligned(self, text: str, parse_special_tokens: bool = True) -> Aligned:
        """The text's words and added tokens, with the original position of each byte."""
        pieces = run(self.steps(parse_special_tokens), Pieces.of(Strings.of([text]), aligned=True))
        assert pieces.origins is not None
        return Aligned(pieces.texts, pieces.added, pieces.origins)

    def __reduce__(self) -> tuple[object, ...]:
        specs = json.dumps([self._normalizers, self._splits])
        return _restore, (specs, self._added, self._adds_split)

    @cached_property
    def _steps_without_special(self) -> list[Step]:
        return self._assemble(parse_special=False)

    @cached_property
    def _steps_on_regex(self) -> list[Step]:
        return [part for step in self._steps for part in step.on_regex]

    @cached_property
    def _counting_plan(self) -> CountingPlan:
        return CountingPlan.of(self._steps, self._needs_origins)

    def _assemble(self, parse_special: bool) -> list[Step]:
        def finder(texts: list[str]) -> list[Step]:
            return [FindTokens(self._added, texts, parse_special)] if any(texts) else []

        raw = ["" if token.normalized else token.content for token in self._added]
        normalized = self._normalize_each([t.content if t.normalized else "" for t in self._added])
        return [*finder(raw), *self._normalizing, *finder(normalized), *self._splitting]

    def _words(self, steps: Sequence[Step], text: str) -> list[bytes]:
        pieces = run(steps, Pieces.of(Strings.of([text]), aligned=self._needs_origins))
        return list(pieces.texts.filter(~pieces.is_token))

    def _normalize_each(self, texts: Sequence[str]) -> list[str]:
        pieces = run(self._normalizing, Pieces.of(Strings.of(texts)))
        results = dict(zip(pieces.rows.tolist(), pieces.texts, strict=True))
        return [results.get(row, b"").decode() for row in range(len(texts))]


@lru_cache(maxsize=8)
def _restore(specs: str, added: tuple[AddedToken, ...], for_counting: bool) -> Pipeline:
    """Unpickle a pipeline. It is cached, since a worker gets the pipeline with every task."""
    normalizer, pre_tokenizer = json.loads(specs)
    return Pipeline(normalizer, pre_tokenizer, added, for_counting)


def _splitting_steps(specs: Sequence[Spec]) -> list[Step]:
    """The steps for pre-tokenizers. A run of them that a native scanner can do is one step."""
    steps: list[Step] = []
    while specs:
        for size in range(_MOST_SPECS_IN_A_SCANNER, 0, -1):
            group = {"type": "Sequence", "pretokenizers": specs[:size]}
            as_written = partial(build_steps, "pre_tokenizer", specs[:size])
            if not find("ByteLevel", group) and (name := split_name(group)):
                steps.append(Scanned(name, as_written))
                break
        else:
            steps += as_written()
        specs = specs[size:]
    return steps


def _undoes(normalizer: Spec, split: Spec) -> bool:
    """Whether the normalizer replaces every space that the split looks for, as Gemma's does."""
    if (normalizer["type"], split["type"]) != ("Replace", "Split") or split["invert"]:
        return False
    spaces = {"String": " "}
    return normalizer["pattern"] == split["pattern"] == spaces and " " not in normalizer["content"]


def _ends_in_bytes(steps: Sequence[Step]) -> bool:
    """Whether the last step to change any character is the map from bytes to characters."""
    rewrites = [step for step in steps if not isinstance(step, Splitter)]
    return bool(rewrites) and isinstance(rewrites[-1], Spell)


def _needs_origins(steps: Sequence[Step]) -> bool:
    """Whether a step needs the document's start after an earlier one may have dropped it."""
    last = max((index for index, step in enumerate(steps) if step.needs_start), default=0)
    return not all(step.keeps_start for step in steps[:last])
