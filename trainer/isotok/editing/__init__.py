"""Changes a tokenizer's names, roles, chat template and settings. No id moves."""

import os
from collections.abc import Mapping
from typing import Any

from isotok import output_folder, storage
from isotok.config.loading import Draft
from isotok.config.paths import anchored
from isotok.config.resolving import MAX_TEMPLATE_BYTES
from isotok.config.schema import is_template
from isotok.editing import output_files
from isotok.editing.request import Edit
from isotok.errors import ConfigError
from isotok.output_folder.manifest import RUN_RECORD
from isotok.output_folder.ownership import require_spared
from isotok.output_folder.publishing import check_spares_base
from isotok.storage.small_files import read_text
from isotok.tokenizer import Tokenizer, TokenizerLike, as_tokenizer


def edit(
    tokenizer: TokenizerLike,
    *,
    rename: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Tokenizer:
    """Rename a tokenizer's reserved tokens or change its settings, and return the result.

    Every token keeps its id, so a model's weights still fit. The original is not changed.

    Args:
        tokenizer: A `Tokenizer`, a path or a hub name.
        rename: The new text of each reserved, special or added token, by its old text.
        output: A folder to write the result to. By default, nothing is written.
        **keys: `roles`, `chat_template` and `tokenizer_config`, as in `isotok.train`. They use the
            new names. A role or setting that is not given stays, and `None` removes one.

    Raises:
        ConfigError: A token cannot be renamed, or a role or the template names a missing token.
        InputError: The tokenizer or the template's file cannot be read.

    >>> base = isotok.train(corpus="data", vocab_size=1000, reserved_tokens=2)
    >>> chat = isotok.edit(base, rename={"<|reserved_0|>": "<|end|>"}, roles={"eos": "<|end|>"})
    >>> chat.get_id("<|end|>") == base.get_id("<|reserved_0|>")
    True
    """
    draft = Draft()
    for key, value in (keys | ({"rename": rename} if rename else {})).items():
        draft.put((key,), value)
    return run_editing(tokenizer, as_tokenizer(tokenizer), draft, output)


def run_editing(
    source: TokenizerLike, base: Tokenizer, draft: Draft, output: str | os.PathLike[str] | None
) -> Tokenizer:
    """Run `edit` on `base`, which was loaded from `source`. `draft` has the keys of an `Edit`."""
    request, inputs = draft.validated(Edit), []
    if not request.to_data():
        raise ConfigError(
            "There is nothing to change. Rename a token, or set roles, chat_template or "
            "tokenizer_config."
        )
    if (path := request.chat_template) and not is_template(path):
        inputs.append(path)
        if not (text := read_text(path, MAX_TEMPLATE_BYTES)).strip():
            raise ConfigError(f"{path} is empty. To remove the template, set chat_template=null.")
        request = request.replace(chat_template=text)
    files = output_files.edited_files(base, request)
    if output is not None:
        publish_edit(files, source, os.fspath(output), inputs)
    return Tokenizer.from_files(files)


def publish_edit(
    files: Mapping[str, bytes], source: TokenizerLike, output: str, inputs: list[str]
) -> None:
    """Write an edit's files and its run.json. Neither `source` nor any of `inputs` is replaced."""
    storage.require_writable(output)
    check_spares_base(source, output)
    require_spared(inputs, [storage.join(output, name) for name in files])
    place = anchored(source, ("like",), ".") if isinstance(source, str | os.PathLike) else None
    output_folder.publish({**files, RUN_RECORD: output_files.run_record(place)}, output)
