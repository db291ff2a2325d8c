"""What a submitted job does on the cluster's head."""

import json
from pathlib import Path

from isotok import corpus, storage
from isotok.config import Config, load, resolve
from isotok.dataset.shared_paths import SHARING_ADVICE
from isotok.engine.ray import jobs_api, node_check
from isotok.engine.ray.cluster import attached_ray
from isotok.errors import InputError
from isotok.jobs import results, upload
from isotok.progress import Progress
from isotok.training import run_training


def run_job(folder: Path, progress: Progress) -> None:
    order = json.loads((folder / node_check.ORDER).read_bytes())
    output = order["config"].get("output")
    with attached_ray("auto", progress):
        archive = jobs_api.download_path(order["id"])
        if not output or upload.mark_of(output) != order["output_mark"]:
            output = str(archive.with_suffix(""))
        config = load(order["config"], output=output)

        def keep_for_fetching() -> None:
            storage.write_bytes(str(archive), results.zip_output(output, resolve(config).sizes))

        try:
            run_training(config, progress, keep_for_fetching)
        except InputError:
            _explain_unseen(config)
            raise


def _explain_unseen(config: Config) -> None:
    """A path that is right where the job was sent from needs another remedy than a mistyped one."""
    for source in config.corpus:
        if not storage.is_remote(source.path or ""):
            try:
                corpus.plan([source])
            except InputError as error:
                raise InputError(f"On the cluster's head: {error} {SHARING_ADVICE}") from None
