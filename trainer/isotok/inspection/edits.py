"""Repeats the edit that made a folder, for `isotok reproduce`."""

from collections.abc import Iterable

from pydantic import ValidationError

from isotok import storage
from isotok.config.field_types import Location
from isotok.config.loading import Draft
from isotok.config.section import Section
from isotok.editing import publish_edit
from isotok.editing.output_files import edited_files
from isotok.editing.request import Edit
from isotok.errors import ConfigError, InputError
from isotok.inspection.records import base_of_edit
from isotok.output_folder.manifest import MANIFEST, parsed
from isotok.output_folder.ownership import require_spared
from isotok.output_folder.publishing import manifest_in
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file import is_hub_name


class _Places(Section):
    """The keys that `--set` takes when an edit is repeated."""

    base: Location | None = None
    output: Location | None = None


def repeat_edit(folder: str, overrides: Iterable[str]) -> dict[str, bytes] | None:
    """The files that the folder's edit gives now, or None if `edit` did not make the folder."""
    options = parsed(manifest_in(folder) or b"")["options"]
    if "edit" not in options:
        return None
    try:
        edit = Edit.of(options["edit"])
    except ValidationError:
        raise InputError(
            f"{storage.join(folder, MANIFEST)} is damaged, or from a newer isotok."
        ) from None
    draft = Draft()
    for override in overrides:
        draft.override(override)
    places = draft.validated(_Places)
    base = places.base or base_of_edit(folder)
    if not (base and (storage.stat(base) or is_hub_name(base))):
        fault = f"{base} does not exist" if base else "Its place was not recorded"
        raise ConfigError(
            f"{folder} is an edit of another tokenizer. {fault}: give --set base=DIR."
        )
    files = edited_files(Tokenizer.load(base), edit)
    if places.output:
        require_spared([folder], [places.output])
        publish_edit(files, base, places.output, [])
    return files
