"""Where a config's result will run and, for each library that refuses it, the nearest config.

There is no table of remedies. Changes to the config are tried from the smallest up, each on an
untrained tokenizer, and the first that the library takes is the answer.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple
from itertools import product
from typing import Any, NamedTuple

from isotok.config import Config, resolve
from isotok.config.loading import Draft
from isotok.config.split import Split
from isotok.errors import IsotokError
from isotok.formats import exports
from isotok.formats.requirements import is_byte_level
from isotok.formats.runtimes import LIBRARIES, Verdict, judge, misread_digits
from isotok.formats.split_meaning import known_split
from isotok.text.split_options import SplitOptions
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file import TokenizerFile
from isotok.training.preflight import check_chat_template
from isotok.training.untrained import untrained

_SPLITS: dict[str, tuple[Any, SplitOptions]] = {
    "multilingual": ("multilingual", SplitOptions()),
    "o200k": ("o200k", SplitOptions(digits=3, case=True)),
    "qwen2": ("qwen2", SplitOptions(marks=False)),
    "llama3": ("llama3", SplitOptions(digits=3, marks=False)),
    "seed-coder": (
        {"marks": False, "newlines": "apart"},
        SplitOptions(marks=False, newlines="apart"),
    ),
}
"""The splits that several libraries know: each one's value for `split`, and its options."""
_SET_BY_A_PRESET = (
    "preset", "like", "model", "objective", "normalizer", "split", "pre_tokenizer", "decoder",
    "byte_fallback", "continuing_subword_prefix", "end_of_word_suffix", "superwords",
)  # fmt: skip
_ALWAYS_KEPT = ("corpus", "vocab_size", "run", "output")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`])")


class Change(NamedTuple):
    """An edit to a config. A key may be dotted, as in `--set`."""

    sets: Mapping[str, Any] = {}
    removes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = (f"`{key}: {json.dumps(value)}`" for key, value in self.sets.items())
        steps = [f"set {' and '.join(lines)}".replace('"', "")] if self.sets else []
        if self.removes:
            steps.append("remove " + ", ".join(f"`{key}`" for key in self.removes))
        return ", and ".join(steps)


def where_it_runs(config: Config) -> list[Verdict]:
    """Each library's verdict on what a config will train."""
    return _verdicts(untrained(resolve(config)), config, _as_an_edit)


def where_trained_runs(tokenizer: Tokenizer, config: Config | None = None) -> list[Verdict]:
    """Each library's verdict on a tokenizer. Without its config, changes start from `like`."""
    if config:
        return _verdicts(tokenizer.parsed, config, _as_an_edit)
    like = Config.of({"corpus": ".", "like": tokenizer.parsed})
    return _verdicts(tokenizer.parsed, like, _as_a_new_config)


def _as_an_edit(change: Change) -> str:
    return f"It would if you {change}."


def _as_a_new_config(change: Change) -> str:
    if "like" in change.removes:
        return f"In a new config, {Change(change.sets)}."
    return f"In a config with `like` this tokenizer, {change}."


def _verdicts(
    tokenizer: TokenizerFile, config: Config, advise: Callable[[Change], str]
) -> list[Verdict]:
    search, verdicts = _Search(config, tokenizer), []
    for library in LIBRARIES:
        verdict = judge(library, tokenizer)
        if not verdict.runs and (change := search.nearest(library)):
            # A refusal ends with general advice, which the change replaces.
            reason = _SENTENCE_END.split(verdict.reason or "")[0]
            verdict = Verdict(library, False, reason, advise(change))
        verdicts.append(verdict)
    return verdicts


class _Search:
    """Finds small changes to a config. Each change is built once for all the libraries."""

    def __init__(self, config: Config, tokenizer: TokenizerFile) -> None:
        self._config, self._tokenizer = config, tokenizer
        self._given = list(config.given())
        self._built: dict[str, TokenizerFile | None] = {}

    def nearest(self, library: str) -> Change | None:
        """None if no change helps, or if the refusal is of something that was learned."""
        if self._runs(library, Change()):
            return None
        # No change of a split or normalizer takes a byte-level tokenizer to SentencePiece.
        if library != "SentencePiece" or not is_byte_level(self._tokenizer):
            for change in self._small_changes():
                if self._runs(library, change):
                    return change
        return None if self._config.extend else self._another_preset(library)

    def _small_changes(self) -> Iterator[Change]:
        """Changes that keep the kind of tokenizer. Those that keep its words come first."""
        if self._config.extend:
            yield from (Change(removes=(key,)) for key in ("extend.split", "superwords"))
            return
        same = Change()
        normalizers = [same, Change({"normalizer": None})]
        if not is_byte_level(self._tokenizer):
            yield Change({"byte_fallback": True})
            return
        model = (
            same if self._tokenizer.format == "BPE" else self._set({"model": "bpe"}, "objective")
        )
        for split, normalizer in product([same, *self._other_splits()], normalizers):
            yield Change(
                {**model.sets, **normalizer.sets, **split.sets}, model.removes + split.removes
            )

    def _other_splits(self) -> Iterator[Change]:
        name, split = known_split(self._tokenizer.pre_tokenizers), self._config.split
        if name == "gpt2":
            builtin = {"type": "ByteLevel", "add_prefix_space": False}
            yield self._set({"pre_tokenizer": builtin}, "split")
        if digits := misread_digits(self._tokenizer):
            yield self._set({"split": {"digits": digits, "marks": False}}, "pre_tokenizer")
        if self._config.superwords:
            yield self._set({"split": "k-exaone", "superwords.span": "letters"}, "pre_tokenizer")
        if isinstance(split, Split):
            own = split.options
        elif name in _SPLITS:
            own = _SPLITS[name][1]
        else:
            own = SplitOptions(digits=3 if name == "deepseek-v3" else 1)

        def distance(choice: tuple[Any, SplitOptions]) -> int:
            return sum(a != b for a, b in zip(astuple(own), astuple(choice[1]), strict=True))

        for value, _ in sorted(_SPLITS.values(), key=distance):
            yield self._set({"split": value}, "pre_tokenizer", "superwords")

    def _another_preset(self, library: str) -> Change | None:
        """Start from a bare preset that the library runs, and put back each key that can stay."""
        presets = ["t5", "llama2"] if self._tokenizer.format == "Unigram" else ["llama2"]
        presets.insert(0 if is_byte_level(self._tokenizer) else len(presets), "multilingual")
        optional = [key for key in self._given if key not in _ALWAYS_KEPT]
        for preset in presets:
            if not self._runs(library, change := self._set({"preset": preset}, *optional)):
                continue
            for key in (key for key in optional if key not in _SET_BY_A_PRESET):
                fewer = change._replace(removes=tuple(k for k in change.removes if k != key))
                change = fewer if self._runs(library, fewer) else change
            return change
        return None

    def _set(self, values: dict[str, Any], *in_the_way: str) -> Change:
        removed = (key for key in self._given if key in in_the_way and key not in values)
        return Change(values, tuple(removed))

    def _runs(self, library: str, change: Change) -> bool:
        if str(change) not in self._built:
            self._built[str(change)] = self._build(change)
        tokenizer = self._built[str(change)]
        return tokenizer is not None and judge(library, tokenizer).runs

    def _build(self, change: Change) -> TokenizerFile | None:
        """The untrained tokenizer of the changed config, or None if a run would refuse it."""
        draft = Draft(self._config)
        try:
            for key in change.removes:
                section, _, name = key.rpartition(".")
                (draft.data[section] if section else draft.data).pop(name, None)
            for key, value in change.sets.items():
                draft.put(tuple(key.split(".")), value)
            config = draft.finish(needs_size=False)
            tokenizer = untrained(recipe := resolve(config))
            check_chat_template(recipe, tokenizer)
            for name in config.export:
                exports.render(name, tokenizer)
        except IsotokError:
            return None
        return tokenizer
