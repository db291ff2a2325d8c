"""`isotok count`: the first half of the job, which ends with a counts file."""

from isotok import counting, output_folder
from isotok.config import Config, resolve
from isotok.corpus import counts_file
from isotok.dataset import DataConfig, open_dataset
from isotok.progress import Progress


def run_counting(config: Config, destination: str, progress: Progress) -> None:
    """Write the counts file, from which later runs can train without the corpus."""
    output_folder.check_counts_file(destination, counts_file.is_at)
    data = DataConfig.of(config).writing(destination)
    progress.plan_steps("count", "write")
    progress.step("count")
    with open_dataset(data, resolve(config).pipeline(), progress) as dataset:
        counts = counting.count(dataset)
        progress.step("write")
        counting.write_counts_file(counts, dataset, destination)
    progress.note(f"Wrote {destination}")
