"""Where each part of a config was written, so that an error can point at it."""

from dataclasses import dataclass, field

from isotok.errors import ConfigError

KeyPath = tuple[str | int, ...]
"""The keys and list indexes that lead to one value, such as ("corpus", 0, "path")."""
MAX_DEPTH = 32


@dataclass
class Places:
    """For each key, where it was written: a file and line, or a `--set` flag."""

    known: dict[KeyPath, str] = field(default_factory=dict)

    def replace(self, key: KeyPath, place: str) -> None:
        """Note that `key`, with all that is under it, now comes from `place`."""
        self.known = {old: at for old, at in self.known.items() if old[: len(key)] != key}
        self.known[key] = place
        for depth in range(1, len(key)):
            self.known[key[:depth]] = self.known.get(key[:depth]) or place

    def error(self, key: KeyPath, message: str) -> ConfigError:
        """Place a message at the nearest part of `key` that the user wrote."""
        written: KeyPath = ()
        for part in key:
            # Skip parts that the user did not write, such as the index 0 of a lone source.
            if (*written, part) in self.known:
                written = (*written, part)
        place = self.known.get(written)
        return ConfigError(f"{place}: {message}" if place else message)


def key_path(name: str) -> KeyPath:
    """The key that a dotted name stands for, or () if a part is empty. A number is an index."""
    parts = name.strip().split(".")
    key = tuple(int(p) if p.isascii() and p.isdigit() and len(p) < 9 else p for p in parts)
    return key if all(parts) else ()


def dotted(key: KeyPath) -> str:
    return ".".join(map(str, key))
