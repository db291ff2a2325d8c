"""The one list of what may be written beside a tokenizer.

People publish an output folder whole. So no file on this list holds corpus text, a private list or
a credential, and `publish` writes no other file.
"""

import posixpath
from collections.abc import Iterable

from isotok.errors import ConfigError
from isotok.formats import exports
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD
from isotok.tokenizer_file.names import CARRIED, CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG

ID_FILES = ("id_map.json", "new_ids.json")
"""How the ids relate to those of the tokenizer that `prune` or `extend` started from."""
_NAMES = {TOKENIZER, TOKENIZER_CONFIG, CHAT_TEMPLATE, *CARRIED, MANIFEST, RUN_RECORD, *ID_FILES}


def require_publishable(paths: Iterable[str], added: Iterable[str]) -> None:
    """Raise ConfigError unless each file is on the list, is an export, or is in `added`."""
    others = set(map(posixpath.basename, paths)).difference(_NAMES, added)
    if others and (unknown := others - exports.file_names()):
        raise ConfigError(f"{min(unknown)} is not a tokenizer's file. Save it separately.")
