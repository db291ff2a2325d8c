"""How many documents get other ids from one tokenizer than from another."""

from dataclasses import replace

from isotok.common.frozen import frozen_value
from isotok.dataset import DataConfig, open_dataset
from isotok.dataset.vocabulary_memory import reserve_vocabulary
from isotok.evaluate.before_after import Comparer
from isotok.progress import Progress
from isotok.tokenizer import Tokenizer


@frozen_value
class DocumentChange:
    """The documents whose ids change, and the tokens on each side. No template is applied."""

    documents: int
    changed: int
    tokens_a: int
    tokens_b: int


def compare_on(a: Tokenizer, b: Tokenizer, data: DataConfig, progress: Progress) -> DocumentChange:
    data = reserve_vocabulary(data, "diff", len(a) + len(b))
    # A place where one tokenizer can cut a document may not suit the other.
    with open_dataset(replace(data, whole_documents=True), a.pipeline, progress) as dataset:
        total = Comparer(a, b).compare(dataset).total()
    return DocumentChange(total["documents"], total["changed"], total["before"], total["after"])
