"""The tokens that pruning keeps because training was given `required_tokens`."""

from pydantic_core import ValidationError

from isotok.common.validation import validator_of
from isotok.config.sections import RequiredToken
from isotok.errors import InputError
from isotok.output_folder.manifest import MANIFEST, lasting_options
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph


def required_ids(base: Tokenizer, graph: TokenGraph) -> set[int]:
    """The tokens that the manifest requires, and the tokens that they are merged from."""
    if not (listed := lasting_options(base.files).get("required_tokens")):
        return set()
    try:
        entries = validator_of(list[RequiredToken]).validate_python(listed)
    except ValidationError:
        raise InputError(f"required_tokens in {MANIFEST} is damaged. Train again.") from None
    texts = [text for entry in entries for text in entry.texts()]
    pending = [id for one in base.encode_batch(texts, add_special_tokens=False) for id in one.ids]
    required = set()
    while pending:
        if (id := pending.pop()) not in required:
            required.add(id)
            pending += graph.needs(id)
    return required
