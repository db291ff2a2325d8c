"""The tokens that a config or preset gives rather than learns, with their order and roles."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, islice
from typing import Literal

from isotok.common.frozen import frozen_value
from isotok.config.presets import Preset
from isotok.config.schema import Config
from isotok.config.sections import Token
from isotok.text import AddedToken
from isotok.tokenizer_file.tokenizer_config import UNKNOWN_TOKENS


@frozen_value
class GivenTokens:
    """The tokens that are not learned, and where they stand among the learned ones."""

    tokens: tuple[AddedToken, ...]
    """Special, added, reserved and padding tokens, in that order."""
    position: Literal["first", "last"]
    tail: tuple[AddedToken, ...] = ()
    """Tokens that take the last ids whatever `position` is, as T5's sentinels do."""

    @property
    def before(self) -> tuple[AddedToken, ...]:
        """The tokens that precede the learned ones."""
        return self.tokens if self.position == "first" else ()

    @property
    def after(self) -> tuple[AddedToken, ...]:
        return self.tail if self.position == "first" else self.tokens + self.tail

    def with_slots(self, kind: str, how_many: int, taken: Iterable[str] = ()) -> "GivenTokens":
        """Add numbered special tokens, passing over any name that is taken."""
        used = {*taken, *(token.content for token in self)}
        names = (name for number in count() if (name := f"<|{kind}_{number}|>") not in used)
        return replace(self, tokens=(*self.tokens, *map(AddedToken, islice(names, how_many))))

    def __iter__(self) -> Iterator[AddedToken]:
        return iter(self.tokens + self.tail)


def arrange(config: Config, preset: Preset, unknown: str | None = None) -> GivenTokens:
    """The preset's tokens as the config changes them, with `unknown` added if given."""
    inherited = preset.first + preset.last
    tokens = _listed(config, inherited, unknown)
    position = config.special_position or ("last" if preset.last and not preset.first else "first")
    sentinels = _sentinels(config, preset, tokens)
    stay_last = {token.content for token in preset.last} if preset.first else set()
    tail = (*(token for token in tokens if token.content in stay_last), *sentinels)
    in_tail = {token.content for token in tail}
    rest = tuple(token for token in tokens if token.content not in in_tail)
    placed = (
        GivenTokens(rest + tail, "first") if config.compat else GivenTokens(rest, position, tail)
    )
    return placed.with_slots("reserved", config.reserved_tokens)


def assign_roles(
    config: Config, inherited: Mapping[str, str], tokens: GivenTokens
) -> dict[str, str]:
    """The token of each role. A token of the preset keeps its role, unless the config moves it."""
    present = [token.content for token in tokens]
    roles: dict[str, str | None] = {"unk": _conventional_unknown(tokens, inherited)}
    roles |= {role: token for role, token in inherited.items() if token in present}
    given = config.roles.given() if config.roles else {}
    for role, token in given.items():
        if token is not None and token not in present:
            raise config.error(
                ("roles", role), f"The {role} token {token!r} must be in special_tokens. Add it."
            )
    return {role: token for role, token in sorted((roles | given).items()) if token}


def _conventional_unknown(tokens: GivenTokens, inherited: Mapping[str, str]) -> str | None:
    """A special token with no role that is spelled like an unknown token, such as `<unk>`."""
    has_role = set(inherited.values())
    special = (token.content for token in tokens if token.special)
    return next((t for t in special if t in UNKNOWN_TOKENS and t not in has_role), None)


def _listed(
    config: Config, inherited: tuple[AddedToken, ...], unknown: str | None
) -> list[AddedToken]:
    """The special and added tokens. A list in the config replaces the preset's of that kind."""
    _refuse_repeats(config)
    if config.special_tokens is None and config.added_tokens is None and not unknown:
        return list(inherited)
    known = {token.content: token for token in inherited}
    given = (*(config.special_tokens or ()), *(config.added_tokens or ()))
    named = {entry.content for entry in given}

    def of_kind(entries: tuple[Token, ...] | None, special: bool) -> list[AddedToken]:
        if entries is None:
            return [t for t in inherited if t.special == special and t.content not in named]
        return [
            replace(
                known.get(entry.content) or AddedToken(entry.content),
                special=special,
                **entry.given(),
            )
            for entry in entries
        ]

    special = of_kind(config.special_tokens, True)
    if unknown:
        special.append(AddedToken(unknown))
    return special + of_kind(config.added_tokens, False)


def _sentinels(config: Config, preset: Preset, tokens: list[AddedToken]) -> list[AddedToken]:
    listed = {token.content: token for token in tokens}
    how_many = config.sentinels
    if how_many is None:
        how_many = preset.sentinels if all(token.content in listed for token in preset.first) else 0
    names = (f"<extra_id_{number}>" for number in reversed(range(how_many)))
    return [listed.get(name) or AddedToken(name) for name in names]


def _refuse_repeats(config: Config) -> None:
    seen = set()
    for key in ("special_tokens", "added_tokens"):
        for index, entry in enumerate(getattr(config, key) or ()):
            if entry.content in seen:
                raise config.error((key, index), f"{entry.content!r} is listed twice. Keep one.")
            seen.add(entry.content)
