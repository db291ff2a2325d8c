"""The work of a job. It runs on the cluster's head, and saves its result or error as a file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from isotok import corpus, storage
from isotok.config import load
from isotok.config.paths import anchored
from isotok.config.sources import Source
from isotok.dataset.shared_paths import SHARING_ADVICE
from isotok.engine.ray.cluster import attached_ray
from isotok.errors import ConfigError, InputError, explain
from isotok.evaluate.table import render_table
from isotok.jobs import job_entry, markers, results, upload
from isotok.progress import Progress
from isotok.token_shards import ShardOptions, Tokenizing, run_tokenizing
from isotok.tokenizer import Tokenizer
from isotok.training import run_training
from isotok.training.sweeping import Sweep, run_sweep
from isotok.training.sweeping.candidates import Candidate


def run_job(folder: Path, progress: Progress) -> None:
    """Train, sweep or tokenize, as the request in the uploaded `folder` asks."""
    request = json.loads((folder / job_entry.REQUEST).read_bytes())
    try:
        with attached_ray("auto", progress):
            if "tokenize" in request:
                _tokenize(request, folder, progress)
            elif "sweep" in request:
                _sweep(request, folder, progress)
            else:
                _train(request, progress)
    except Exception as error:
        job_entry.save_error(request["id"], explain(error))
        raise


def _train(request: dict[str, Any], progress: Progress) -> None:
    archive = job_entry.download_path(request["id"], job_entry.RESULT)
    output = request["config"].get("output")
    if not output or not _is_shared(output, request["id"]):
        output = str(archive.with_suffix(""))  # The client will write the real output.
    config = load(request["config"], output=output)

    def keep_for_fetching(files: dict[str, bytes]) -> None:
        storage.write_bytes(str(archive), results.zip_files(files))

    try:
        # run.json names the user's own files, since the job's copies of them will not last.
        run_training(config, progress, keep_for_fetching, request.get("given_config"))
    except InputError:
        _require_visible_corpus(config.corpus)
        raise


def _tokenize(request: dict[str, Any], folder: Path, progress: Progress) -> None:
    asked = request["tokenize"]
    _require_shared(output := asked["output"], request["id"])
    tokenizer = Tokenizer.load(folder / upload.SENT_TOKENIZER)
    data = upload.DATA_CONFIG.validate_python(asked["data"])
    options = ShardOptions(**asked["options"])
    try:
        run_tokenizing(Tokenizing(tokenizer, data, output, options, asked["overwrite"]), progress)
    except InputError:
        _require_visible_corpus(data.sources)
        raise
    job_entry.download_path(request["id"], results.IN_PLACE).write_text(output)


def _sweep(request: dict[str, Any], folder: Path, progress: Progress) -> None:
    asked = request["sweep"]
    _require_shared(output := asked["output"], request["id"])
    candidates = []
    for one in asked["candidates"]:
        config = load(anchored(one["config"], (), str(folder / one["folder"])))
        candidates.append(Candidate(one["name"], one["options"], config))
    text = upload.DATA_CONFIG.validate_python(asked["text"])
    work = Sweep(candidates, text, output, asked["baseline"], asked["quote"])
    try:
        report = run_sweep(work, progress, [one["given_config"] for one in asked["candidates"]])
    except InputError:
        _require_visible_corpus((*candidates[0].config.corpus, *text.sources))
        raise
    progress.note(render_table(report))
    job_entry.download_path(request["id"], results.IN_PLACE).write_text(output)


def _require_shared(output: str, job_id: str) -> None:
    if not _is_shared(output, job_id):
        raise ConfigError(f"The cluster's head does not share {output}. {SHARING_ADVICE}")


def _is_shared(output: str, job_id: str) -> bool:
    return storage.is_remote(output) or markers.remove(output, job_id)


def _require_visible_corpus(sources: Iterable[Source]) -> None:
    """Raise an error with advice on sharing if the head cannot find a source's local path."""
    for source in sources:
        if not storage.is_remote(source.path or ""):
            try:
                corpus.plan([source])
            except InputError as error:
                raise InputError(f"On the cluster's head: {error} {SHARING_ADVICE}") from None
