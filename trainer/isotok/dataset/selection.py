"""Selects documents: de-duplicate, hold out, sample, apply `max_bytes`, drop repeated lines.

Each step goes by a hash of the document's content, and ends up as a filter on its shard.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from isotok import storage
from isotok.common import machine
from isotok.config.run import Run
from isotok.config.sources import Source
from isotok.corpus import Corpus, limits
from isotok.corpus.compression import zstd_window
from isotok.corpus.document_filter import KEYS, Filter
from isotok.dataset.config import DataConfig
from isotok.dataset.excerpts import Excerpt, HeldOut, ShardStream, SourceSamples
from isotok.dataset.scanning import Dataset
from isotok.dataset.shared_paths import check_corpus
from isotok.engine import Executor, open_executor
from isotok.engine.opening import uses_cluster
from isotok.progress import Progress
from isotok.text import ReadingPipeline

_SMALLEST_SHARD, _LARGEST_SHARD = 2**20, 2**28
# Opening a shard and finding its ends takes as long as counting 500 KB. So a small corpus is cut
# into fewer shards for each worker.
_WORTH_OPENING = 2**23
# A shard takes about 5 requests whatever its size, and the hub and web servers ration requests.
_SMALLEST_WEB_SHARD = 2**26
_FRAME_HEADER = 18
_USUAL_EXPANSION = 20  # A small file cannot fill a large window.


@contextmanager
def open_dataset(
    config: DataConfig, pipeline: ReadingPipeline, progress: Progress, corpus: Corpus | None = None
) -> Iterator[Dataset]:
    """List the files (unless `corpus` has them), start the executor and select the documents."""
    corpus = corpus or config.plan(progress)
    with open_executor(fit_zstd_windows(config.run, corpus), progress) as executor:
        yield select(config, corpus, pipeline, executor, progress)


def fit_zstd_windows(run: Run, corpus: Corpus) -> Run:
    """The run, with fewer workers if their zstd windows would not fit in memory together."""
    files = [file for file in corpus.files if file.path.lower().endswith((".zst", ".zstd"))]
    # On a cluster `workers` counts the tasks of all nodes, so it cannot limit those of one node.
    if len(files) < 2 or uses_cluster(run):
        return run
    with storage.open_input(largest := max(files, key=lambda file: file.size)) as stream:
        window = min(zstd_window(stream.read(_FRAME_HEADER)), _USUAL_EXPANSION * largest.size)
    fitting = int(limits.WINDOW_SHARE * machine.usable_memory(run.memory)) // max(window, 1)
    if fitting >= min(len(files), run.workers or machine.cores()):
        return run
    return run.replace(workers=max(fitting, 1))


def select(
    config: DataConfig,
    corpus: Corpus,
    pipeline: ReadingPipeline,
    executor: Executor,
    progress: Progress,
) -> Dataset:
    """Make the dataset that a config describes.

    De-duplication and `max_bytes` need a pass over the corpus, which happens here. They keep a
    streamed corpus in memory.
    """
    check_corpus(corpus, executor)
    corpus = replace(corpus, memory=machine.usable_memory(config.run.memory))
    is_learned = not (corpus.whole_documents or config.whole_documents)
    filters = [_filter_of(source, config, is_learned) for source in corpus.sources]
    unfiltered = corpus.shards(_shard_size(corpus, config, executor))
    filtered = (replace(shard, filter=filters[shard.source]) for shard in unfiltered)
    is_stream = corpus.size is None
    shards = ShardStream(filtered, _excerpt(config, pipeline)) if is_stream else tuple(filtered)
    dataset = Dataset(config, corpus, pipeline, executor, progress, shards, corpus.size)
    caps = {n: source.max_bytes for n, source in enumerate(corpus.sources) if source.max_bytes}
    # `dedup` is imported only where it is used, which spares other runs 7 ms of start-up.
    if config.deduplicate or caps:
        from isotok.dataset.dedup.documents import deduplicated_and_capped

        dataset = deduplicated_and_capped(dataset, caps)
    if config.deduplicate_lines:
        from isotok.dataset.dedup.lines import without_repeated_lines

        dataset = without_repeated_lines(dataset)
    return dataset


def _shard_size(corpus: Corpus, config: DataConfig, executor: Executor) -> int:
    if config.run.shard_size != "auto":
        return config.run.shard_size
    # A checkpoint is found by its shards, so with a work folder they ignore the worker count.
    workers = 16 if config.run.work_dir else executor.workers
    share = (corpus.size or 2**32) // workers
    wanted = max(share // 64, min(share // 16, _WORTH_OPENING - 1))
    paths = (source.path or "" for source in corpus.sources)
    is_on_web = any(path.startswith(("hf://", "http://", "https://")) for path in paths)
    smallest = _SMALLEST_WEB_SHARD if is_on_web else _SMALLEST_SHARD
    # A power of two, so that a corpus which has grown a little is still cut in the same places.
    return min(max(1 << wanted.bit_length(), smallest), _LARGEST_SHARD)


def _filter_of(source: Source, config: DataConfig, is_learned: bool) -> Filter | None:
    chosen = Filter(
        duplicates=b"" if config.deduplicate else None,
        # A row of counts stands for many documents, so holding it out would remove a word whole.
        holdout=0 if source.format == "counts" else _key_at(config.holdout or 0),
        sample=_key_at(source.sample or 1),
        truncate=source.truncate if is_learned else None,
    )
    # A shard with a filter, even one that keeps everything, is read as whole documents.
    is_needed = chosen != Filter() or source.max_bytes or config.whole_documents
    return chosen if is_needed else None


def _key_at(fraction: Decimal | int) -> int:
    return int(Fraction(fraction) * KEYS)


def _excerpt(config: DataConfig, pipeline: ReadingPipeline) -> Excerpt | None:
    """What a stream must keep for the steps after training."""
    if config.holdout:
        return HeldOut(pipeline)
    return SourceSamples() if config.is_sampled else None
