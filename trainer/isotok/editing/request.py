"""What an edit asks for: new names, roles, a chat template and settings."""

from collections.abc import Container, Iterable
from typing import Any

from isotok.config.field_types import Location, TokenText
from isotok.config.section import Section
from isotok.config.sections import Roles
from isotok.config.tokenizer_config import TokenizerConfig
from isotok.errors import ConfigError, shown


class Edit(Section):
    """The changes to one tokenizer. A key that is not given changes nothing."""

    rename: dict[TokenText, TokenText] | None = None
    """The new text of each token, by its old text."""
    roles: Roles | None = None
    chat_template: Location | None = None
    """The template, or its file until that is read. `null` removes every template."""
    tokenizer_config: TokenizerConfig | None = None

    def to_data(self) -> dict[str, Any]:
        """The edit as the manifest records it. The order of the arguments changes no byte."""
        data = self.to_keys()
        return {
            key: dict(sorted(value.items())) if isinstance(value, dict) else value
            for key, value in data.items()
            if value or key == "chat_template"
        }


def parse_renames(assignments: Iterable[str], tokens: Container[str]) -> dict[str, str]:
    """Read `OLD=NEW` texts. Either name may hold `=`, so OLD is the longest start in `tokens`."""
    renames: dict[str, str] = {}
    for text in assignments:
        cuts = [at for at, character in enumerate(text) if character == "="]
        if not cuts:
            raise ConfigError(f"--rename {shown(text)}: write it as OLD=NEW, in quotes.")
        cut = max((at for at in cuts if text[:at] in tokens), default=cuts[0])
        if text[:cut] in renames:
            raise ConfigError(f"{shown(text[:cut])} is renamed twice. Keep one --rename.")
        renames[text[:cut]] = text[cut + 1 :]
    return renames
