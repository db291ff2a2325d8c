"""How often some text, or a counts file made of it, uses each token."""

from functools import partial

from isotok.config import resolve
from isotok.config.loading import Draft
from isotok.corpus import Corpus, counts_file
from isotok.dataset import DataConfig, open_dataset
from isotok.errors import InputError
from isotok.evaluate.trial_text import Stream, TrialText
from isotok.evaluate.usage import Usage, model_alone
from isotok.progress import Progress, warn
from isotok.tokenizer import Tokenizer


def count_uses(base: Tokenizer, config: DataConfig, progress: Progress) -> Usage:
    """Count each token's uses. With fractional weights, all are scaled by one whole number."""
    corpus = config.plan(progress)
    encoder, pipeline = base, base.pipeline
    if is_counted := _is_counted(corpus):
        # The file is accepted only if it was split as `isotok count --set like=BASE` splits.
        like = Draft({"like": base, "corpus": list(config.sources)}).finish(needs_size=False)
        encoder, pipeline = model_alone(base), resolve(like).pipeline()
        if pipeline.fingerprint != base.pipeline.fingerprint:
            warn(
                "This tokenizer does not split text into words, so a counts file only approximates "
                "how it uses its tokens. For exact uses, give the text itself."
            )
    with open_dataset(config, pipeline, progress, corpus) as dataset:
        text = TrialText(dataset)
        return text.sum(partial(_usage, encoder, is_counted), pipeline, "Encoding")


def _is_counted(corpus: Corpus) -> bool:
    """Whether the corpus is made of counts files, and not of text."""
    paths = [file.path for file in corpus.files]
    return bool(paths) and all(p.endswith(".parquet") and counts_file.is_at(p) for p in paths)


def _usage(encoder: Tokenizer, is_counted: bool, stream: Stream) -> Usage:
    usage = Usage()
    for row, factor, batch in stream:
        if batch.split != is_counted:
            raise InputError(
                f"The data ({row}) mixes counted words with other files. Give only text, or only "
                "counts files whose names end in .parquet."
            )
        usage.encode(encoder, batch, factor)
    return usage
