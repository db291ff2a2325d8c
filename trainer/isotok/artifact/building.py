"""From a learned vocabulary to the files of one output folder."""

from isotok.artifact import exports
from isotok.artifact.documents import loader_config, tokenizer_document
from isotok.artifact.json_text import to_json, tokenizer_json
from isotok.artifact.layout import Layout, lay_out
from isotok.artifact.manifest import described_options, with_manifest
from isotok.artifact.new_ids import NEW_IDS, new_ids
from isotok.config import Recipe
from isotok.config.existing.names import CHAT_TEMPLATE, LOADER_CONFIG, TOKENIZER
from isotok.models.options import Vocabulary
from isotok.progress import Progress


def build(
    recipe: Recipe, vocabulary: Vocabulary, size: int, table_fingerprint: str, progress: Progress
) -> dict[str, bytes]:
    """Each file's content by its name, the exports that the config asks for included."""
    files = render(recipe, lay_out(recipe, vocabulary, size, progress))
    files |= exports.render_possible(recipe.config.export, files, progress)
    return with_manifest(files, described_options(recipe, size), table_fingerprint)


def render(recipe: Recipe, layout: Layout) -> dict[str, bytes]:
    files = {TOKENIZER: tokenizer_json(tokenizer_document(recipe, layout)), **companions(recipe)}
    return files | {NEW_IDS: new_ids(recipe, recipe.base, layout)} if recipe.base else files


def companions(recipe: Recipe) -> dict[str, bytes]:
    """The files that do not depend on the vocabulary."""
    files = {LOADER_CONFIG: to_json(loader_config(recipe))}
    if recipe.chat_template:
        files[CHAT_TEMPLATE] = recipe.chat_template.encode()
    return files
