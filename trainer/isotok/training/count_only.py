"""`isotok count`: the first half of the job, which ends with a counts file."""

from isotok import counting, storage
from isotok.config import Config, resolve
from isotok.corpus import counts_file
from isotok.corpus.listing.walking import Walk
from isotok.dataset import DataConfig, open_dataset
from isotok.output_folder.ownership import require_replaceable, require_spared
from isotok.progress import Progress
from isotok.training.round_trip import require_pipeline


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    require_replaceable(destination, _is_counts_file, "is not a counts file")
    require_replaceable(destination, _is_unedited, "has changed since isotok wrote it")
    _require_no_part_of_the_sum(config, destination)
    recipe = resolve(config)
    require_pipeline(recipe)
    data = DataConfig.of(config).writing(destination)
    progress.plan_steps("count", "write")
    progress.step("count")
    with open_dataset(data, recipe.pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        progress.step("write")
        counting.write_counts_file(counts, dataset, destination)
    progress.note(f"Wrote {destination}")


def _is_counts_file(file: storage.File) -> bool:
    return counts_file.is_at(file.path)


def _is_unedited(file: storage.File) -> bool:
    return counts_file.is_at(file.path, counts_file.is_unedited)


def _require_no_part_of_the_sum(config: Config, destination: str) -> None:
    """Refuse to replace a counts file that a source of counts files takes in.

    Among text, an earlier result is no input. Among counts, it may hold text that is gone.
    """
    if storage.stat(destination):
        for walk in (Walk(source.path, ()) for source in config.corpus if source.path):
            paths = [file.path for file in walk.files]
            others = [p for p in paths if storage.resolved(p) != storage.resolved(destination)]
            if others != paths and any(map(counts_file.is_at, others)):
                require_spared(paths, [destination])
