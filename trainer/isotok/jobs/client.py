"""Checks a job on this machine, and submits it."""

import secrets
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from isotok import storage
from isotok.config import Config, ConfigLike, load, resolve
from isotok.dataset import DataConfig
from isotok.errors import ConfigError, shown, suggest
from isotok.jobs import markers, upload
from isotok.jobs.job import Job
from isotok.jobs.jobs_api import JobServer
from isotok.progress import Progress
from isotok.progress.lines import python_progress
from isotok.token_shards import ShardOptions, Tokenizing, output_path
from isotok.tokenizer import as_tokenizer
from isotok.training.preflight import preflight
from isotok.training.sweeping import Sweep


def submit(
    config: ConfigLike | None = None,
    *,
    address: str | None = None,
    tokenize: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Job:
    """Start training, or tokenizing, as a job on a Ray cluster, and return without waiting for it.

    The job goes on if this process ends. The small files that the config names are uploaded. The
    corpus is not, so it must be in a bucket or on a filesystem that the nodes share.

    Args:
        config: A config file's path, a mapping or a `Config`, as for `isotok.train`.
        address: The URL of the cluster's dashboard, such as `http://head:8265`. By default,
            `RAY_API_SERVER_ADDRESS` or else `RAY_ADDRESS` from the environment.
        tokenize: To encode the corpus in place of training: the `tokenizer`, the `format` and any
            other options of `isotok.tokenize`. The shards go to the key `output`.
        **keys: Config keys, which override those of `config`.

    Raises:
        ConfigError: The config or the address is invalid, or the corpus is in memory.
        IsotokError: The cluster does not answer, or refuses the job.

    >>> job = isotok.submit(corpus="data", preset="gpt2", vocab_size=500)
    >>> job.wait().state
    'succeeded'
    >>> len(job.fetch("out").vocab)
    500
    >>> options = {"tokenizer": "out", "format": "megatron"}
    >>> isotok.submit(corpus="data", output="shards", tokenize=options).wait().state
    'succeeded'
    """
    if tokenize is not None:
        return send_tokenizing(_tokenizing(config, keys, dict(tokenize)), address)
    return send(load(config, **keys), address, python_progress())


def _tokenizing(
    config: ConfigLike | None, keys: dict[str, Any], given: dict[str, Any]
) -> Tokenizing:
    known = ["tokenizer", "output", "overwrite", *(field.name for field in fields(ShardOptions))]
    for name in given:
        if name not in known:
            raise ConfigError(f"`tokenize` has no option {shown(name)}. {suggest(name, known)}")
    if not given.keys() >= {"tokenizer", "format"}:
        raise ConfigError("`tokenize` needs a `tokenizer` and a `format`. Give both.")
    output = output_path(given.pop("output", keys.pop("output", None)))
    data = DataConfig.load(config, keys.pop("corpus", None), keys.pop("run", None), **keys)
    if any(source.path is None for source in data.sources):
        raise ConfigError("A job cannot read text from this process's memory. Save it as files.")
    tokenizer, overwrite = as_tokenizer(given.pop("tokenizer")), given.pop("overwrite", False)
    return Tokenizing(tokenizer, data, output, ShardOptions(**given), overwrite)


def send(config: Config, address: str | None, progress: Progress) -> Job:
    """Check a training config on this machine, and submit it."""
    local_output = None if storage.is_remote(config.output or "") else config.output
    preflight(resolve(config), local_output, progress)
    return _start(partial(upload.pack, config), config.output, address)


def send_tokenizing(work: Tokenizing, address: str | None) -> Job:
    """Check the options of a tokenizing run on this machine, and submit it."""
    work.layout()  # Options that cannot work are refused here, and not on the cluster.
    return _start(partial(upload.pack_tokenizing, work), work.output, address)


def send_sweep(work: Sweep, address: str | None, progress: Progress) -> Job:
    """Check each candidate of a sweep on this machine, and submit them as one job."""
    for _, _, config in work.candidates:
        preflight(resolve(config), None, progress)
    return _start(partial(upload.pack_sweep, work), work.output, address)


def _start(pack: Callable[[str, Path], None], output: str | None, address: str | None) -> Job:
    """Choose an id, let `pack(id, folder)` fill the job's folder, and upload that folder."""
    name = f"isotok-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    with tempfile.TemporaryDirectory(prefix="isotok-") as folder:
        pack(name, Path(folder))
        server = JobServer(address)
        markers.place(output, name)
        try:
            server.submit(name, Path(folder), output or "")
        except BaseException:
            markers.remove(output, name)
            raise
    return Job(name, server.address)
