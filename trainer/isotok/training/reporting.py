"""The last step of the job: tell the user how the tokenizer does, and where it is."""

from isotok import output_folder
from isotok.config import Recipe
from isotok.dataset import Dataset, Mixture
from isotok.training.run_record import RunRecord
from isotok.training.writing import Folders


def report(
    recipe: Recipe, folders: Folders, dataset: Dataset, mixture: Mixture, record: RunRecord
) -> None:
    """Show the figures for `holdout` and for `extend`, and then a summary of the output."""
    # Both reports are imported late for start-up: they load the encoder and the metrics.
    config = recipe.config
    if config.holdout:
        from isotok.training.holdout import evaluate_holdout

        record.step("evaluate")
        record.add(holdout=evaluate_holdout(folders, dataset, mixture))
    files = output_folder.side_by_side(folders, record.files())
    if config.holdout and config.output is not None:
        output_folder.publish(files, config.output)  # Again, now that run.json has the figures.
    if config.extend:
        from isotok.training.extension_report import report_extension

        report_extension(recipe, folders[max(folders)], dataset)
    if config.output is not None:
        record.note(output_folder.summary(files, config.output))
