"""The files of an edited tokenizer: its own, its exports, its manifest and its run.json."""

from dataclasses import replace

from isotok import __version__
from isotok.editing import renaming, settings
from isotok.editing.request import Edit
from isotok.errors import ConfigError, InputError
from isotok.formats import exports, gguf_converter
from isotok.formats.transformers.inheriting import inherit, warn_of_copies
from isotok.output_folder import manifest
from isotok.output_folder.contents import ID_FILES
from isotok.progress import warn
from isotok.text.post_processors import tokens_used, with_ids
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file import TokenizerFile
from isotok.tokenizer_file.names import CARRIED
from isotok.tokenizer_file.parsing import faults_of
from isotok.tokenizer_file.tokenizer_config import PLAIN_CLASS
from isotok.tokenizer_file.writing import to_json


def edited_files(base: Tokenizer, edit: Edit) -> dict[str, bytes]:
    """The files of `base` after the edit. They depend on nothing else."""
    edited = _edited(base.parsed, edit)
    files = edited.to_files()
    renaming.require_same_text(base, Tokenizer.from_files(files), edit.rename or {})
    files |= _exports(base, edited, has_same_tokens=not (edit.rename or edit.roles))
    files |= {name: base.files[name] for name in ID_FILES if name in base.files}
    warn_of_copies(base.parsed, files, warn)
    options = {"edited_from": base.fingerprint, "edit": edit.to_data()}
    return manifest.with_manifest(files, options | manifest.lasting_options(base.files), None)


def run_record(base: str | None) -> bytes:
    """The run.json of an edit. It has the base's place, which no manifest may hold."""
    head = {"format": manifest.RUN_FORMAT, "format_version": manifest.RUN_VERSION}
    return to_json(head | {"versions": {"isotok": __version__}, "edit": {"base": base}})


def _edited(base: TokenizerFile, edit: Edit) -> TokenizerFile:
    names, edited = edit.rename or {}, base
    if names or edit.roles:
        _require_sound_template(base)
        renamed = renaming.renamed(base, names) if names else base
        roles = edit.roles.given() if edit.roles else {}
        edited = inherit(settings.with_roles(renamed, roles), renamed, warn, is_edit=True)
        edited = replace(edited, carried=renamed.carried)
        edited = settings.with_listed(edited, {*names.values(), *renamed.roles.values()})
        if edited.config["tokenizer_class"] == PLAIN_CLASS:  # Other classes act on these keys.
            edited = replace(edited, config=edited.config | gguf_converter.settings(edited))
    if "chat_template" in edit.given():
        others = edited.more_templates if edit.chat_template else {}
        edited = replace(edited, chat_template=edit.chat_template, more_templates=others)
    edited = settings.with_settings(edited, edit.tokenizer_config or {})
    settings.check_templates(edited, base, names, is_new=bool(edit.chat_template))
    return edited


def _require_sound_template(base: TokenizerFile) -> None:
    """Refuse a damaged post-processor. An edit takes its ids from the texts of its tokens."""
    base.layout(2, add_special=True)
    processor = base.document["post_processor"]
    with faults_of(base.origin):
        is_known = all(token in base.ids for token in tokens_used(processor))
        if not is_known or with_ids(processor, base.ids) != processor:
            raise InputError("the post_processor's tokens do not have the ids that it gives them.")


def _exports(base: Tokenizer, edited: TokenizerFile, has_same_tokens: bool) -> dict[str, bytes]:
    """Each export that the base's folder holds, made again from the edited tokenizer."""
    files: dict[str, bytes] = {}
    for name, held in exports.held_in(base.files).items():
        is_copy = set(held) <= set(CARRIED)  # Another program may have written these.
        if not (is_copy and (has_same_tokens or not _can_export(name, base.parsed))):
            files |= exports.render(name, edited)
    return files


def _can_export(name: str, tokenizer: TokenizerFile) -> bool:
    try:
        return bool(exports.render(name, tokenizer))
    except ConfigError:
        return False
