"""Runs the learner on the word table, with checkpoints and `min_documents` around it."""

from isotok import models
from isotok.config import Recipe
from isotok.dataset import Dataset, Mixture
from isotok.training.resuming import merge_checkpoint
from isotok.training.run_record import RunRecord
from isotok.word_table import LearnerInput


def learn(
    recipe: Recipe, words: LearnerInput, dataset: Dataset, mixture: Mixture, record: RunRecord
) -> list[models.Vocabulary]:
    """Learn a vocabulary for each size."""
    work_dir, groups = recipe.config.run.work_dir, words.groups

    def run_learner(options: models.Options) -> list[models.Vocabulary]:
        with merge_checkpoint(work_dir, words.fingerprint, groups, options, record) as checkpoint:
            return models.learn(words.table, options, record, groups, checkpoint)

    record.add_other_inputs(recipe, groups)
    record.step("learn")
    if least := recipe.config.min_documents:
        # Imported late for start-up: it loads the encoder, which most runs never use.
        from isotok.training.min_documents import MinDocuments

        chooser = MinDocuments(least, recipe, dataset, mixture)
        vocabularies = chooser.learn(run_learner, words.options)
    else:
        vocabularies = run_learner(words.options)
    record.add(distinct_words=len(words.table), word_bytes=words.table.word_bytes)
    if groups:
        record.add(parity_merges=vocabularies[-1].turns)
    if sharding := words.sharding:
        record.add(learn_shards=sharding.count, rounds=sharding.workers.rounds)
    return vocabularies
