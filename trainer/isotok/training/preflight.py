"""What a run can check before it counts anything."""

from isotok import storage
from isotok.config import Recipe
from isotok.errors import ConfigError, InputError
from isotok.formats import exports
from isotok.output_folder.manifest import MANIFEST, RUN_RECORD
from isotok.output_folder.ownership import require_spared
from isotok.output_folder.publishing import check_output, check_spares_base, size_folders
from isotok.progress import Progress, warn
from isotok.tokenizer_file import TokenizerFile, load_check
from isotok.tokenizer_file.chat_templates import check_chat_templates, spelled_tokens
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER
from isotok.training.holdout_file import check_holdout_file
from isotok.training.numbering import NEW_IDS
from isotok.training.round_trip import check_round_trip
from isotok.training.untrained import untrained


def preflight(recipe: Recipe, output: str | None, progress: Progress) -> None:
    """Try the config on an untrained tokenizer, and write nothing.

    Raises ConfigError if the result could not be exported, written or loaded.
    """
    # `submit` passes no `output` for a bucket, but that job must not overwrite its base either.
    if place := output or recipe.config.output:
        config = recipe.config
        by_size = [storage.join(place, str(size)) for size in recipe.sizes if recipe.sizes[1:]]
        for folder in (place, *by_size):
            check_spares_base(config.extend.base if config.extend else config.like, folder)
            require_spared([config.chat_template or ""], [storage.join(folder, CHAT_TEMPLATE)])
    stand_in = untrained(recipe)
    check_chat_template(recipe, stand_in)
    files = stand_in.to_files()
    for name in recipe.config.export:
        files |= exports.render(name, stand_in, progress)
    if output is not None:
        names = [*files, MANIFEST, NEW_IDS] if recipe.base else [*files, MANIFEST]
        if len(recipe.sizes) > 1:
            names = [f"{size}/{name}" for size in recipe.sizes for name in (*names, RUN_RECORD)]
        check_output([*names, RUN_RECORD], output)
        written = {name.partition("/")[0] for name in names}
        if stale := [f"{size}/" for size in size_folders(output) if size not in written]:
            warn(
                f"{output} also holds {', '.join(stale)} from an earlier run, which the new "
                f"{RUN_RECORD} does not describe. Move or delete what you no longer need."
            )
    if output == recipe.config.output:  # Otherwise the cluster checks it.
        check_holdout_file(recipe.config)
    if refusal := load_check.refusal(files[TOKENIZER]):
        if not load_check.is_strict():
            raise ConfigError(f"This pipeline cannot be loaded: {refusal}. Change that step.")
        warn(f"This pipeline may load only in tokenizers 0.23: {refusal}.")
    check_round_trip(recipe)


def check_chat_template(recipe: Recipe, stand_in: TokenizerFile) -> None:
    """Try a template that the config sets. An inherited one must keep the tokens that it spells."""
    config, without = recipe.config, "`chat_template: null` trains without a template."
    if config.chat_template:
        try:
            check_chat_templates(stand_in, is_new=True)
        except InputError as error:
            raise config.error(("chat_template",), f"{error} {without}") from None
    elif recipe.original and stand_in.chat_template:
        old_tokens = {token.content for token in recipe.original.added}
        has_lost = not old_tokens <= stand_in.ids.keys()
        if has_lost and (lost := spelled_tokens(recipe.original) - stand_in.ids.keys()):
            raise config.error(
                ("special_tokens" if config.special_tokens is not None else "added_tokens",),
                f"The chat template of {recipe.original.origin} spells {min(lost)!r}, which this "
                f"list leaves out. Add it, or set another template. {without}",
            )
