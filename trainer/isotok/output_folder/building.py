"""From a learned vocabulary to the files of one output folder."""

from isotok import exports
from isotok.config import Recipe
from isotok.models.options import Vocabulary
from isotok.output_folder.documents import loader_config, tokenizer_document
from isotok.output_folder.layout import Layout, lay_out
from isotok.output_folder.manifest import described_options, with_manifest
from isotok.output_folder.new_ids import NEW_IDS, new_ids
from isotok.progress import Progress
from isotok.tokenizer_file.names import CHAT_TEMPLATE, LOADER_CONFIG, TOKENIZER
from isotok.tokenizer_file.writing import to_json, tokenizer_json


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
