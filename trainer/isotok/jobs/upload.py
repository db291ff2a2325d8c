"""The folder that a job uploads: the config as data, the small files it names, and isotok."""

import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from isotok import corpus, storage
from isotok.config import Config
from isotok.config.schema import is_template
from isotok.config.sources import Source
from isotok.dataset import DataConfig
from isotok.engine.ray import shipping
from isotok.formats.loading import find_files
from isotok.jobs import job_entry
from isotok.output_folder.manifest import sha256
from isotok.storage.files import refuse_credentials
from isotok.token_shards import Tokenizing
from isotok.tokenizer_file.names import TOKENIZER, VOCABULARY_COPIES
from isotok.training.sweeping import Sweep

SENT_TOKENIZER = "tokenizer"
DATA_CONFIG = TypeAdapter(DataConfig)
_TEXT_LIMIT = 50_000_000  # Ray's limit is 100 MiB, and a tokenizer may be sent too.


def pack(config: Config, job_id: str, folder: Path) -> None:
    _pack_request(_training_request(config, folder), job_id, folder)


def _training_request(config: Config, folder: Path) -> dict[str, Any]:
    for key, texts in (("corpus", config.corpus), ("parity", _parity_text(config))):
        if any(source.path is None for source in texts):
            raise config.error(
                (key,), "A job cannot read text from this process's memory. Save it as files."
            )
    sources = (*config.corpus, *_parity_text(config))
    written = config.output, config.run.work_dir, config.run.holdout_file
    for path in (*written, *(source.path for source in sources)):
        refuse_credentials(path or "")
    return {"config": _with_files_sent(config, folder), "given_config": config.to_data()}


def pack_sweep(work: Sweep, job_id: str, folder: Path) -> None:
    candidates = []
    for name, options, config in work.candidates:
        # Candidates that name the same small files share a folder of copies.
        named = config.like, config.extend and config.extend.base, config.chat_template
        copies = folder / sha256(ascii((named, _parity_text(config))).encode())[:16]
        shutil.rmtree(copies, ignore_errors=True)
        copies.mkdir()
        request = _training_request(config, copies)
        candidates.append({"name": name, "options": options, "folder": copies.name, **request})
    arguments = {"output": work.output, "baseline": work.baseline, "quote": work.quote}
    request = {"candidates": candidates, "text": _data_request(work.text), **arguments}
    _pack_request({"sweep": request}, job_id, folder)


def pack_tokenizing(work: Tokenizing, job_id: str, folder: Path) -> None:
    data = _data_request(work.data)
    work.tokenizer.save(folder / SENT_TOKENIZER)
    arguments = {"output": work.output, "overwrite": work.overwrite}
    request = {
        "tokenize": {"data": data, "options": asdict(work.options), **arguments},
    }
    _pack_request(request, job_id, folder)


def _data_request(config: DataConfig) -> dict[str, Any]:
    for source in config.sources:
        refuse_credentials(source.path or "")
    data: dict[str, Any] = DATA_CONFIG.dump_python(config, mode="json", exclude_unset=True)
    data["run"].pop("address", None)
    return data


def _pack_request(work: dict[str, Any], job_id: str, folder: Path) -> None:
    request = {"id": job_id, "client": shipping.describe_machine(), **work}
    (folder / job_entry.REQUEST).write_text(json.dumps(request))
    shutil.copyfile(job_entry.__file__, folder / job_entry.SCRIPT)
    shutil.copyfile(shipping.__file__, folder / job_entry.SHIPPING)
    shipping.copy_package(folder / job_entry.PACKAGE)


def _with_files_sent(config: Config, folder: Path) -> dict[str, Any]:
    """Copy the config's small files into the job's folder, and point the config at the copies."""
    data = config.to_data()
    data.get("run", {}).pop("address", None)
    if config.like is not None:
        data["like"] = _send_tokenizer(config.like, folder)
    if config.extend:
        data["extend"]["base"] = _send_tokenizer(config.extend.base, folder)
    if config.chat_template and not is_template(config.chat_template):
        (folder / "chat.jinja").write_bytes(storage.read_bytes(config.chat_template))
        data["chat_template"] = "./chat.jinja"
    budget = _TEXT_LIMIT
    for number, source in enumerate(_parity_text(config)):
        if storage.is_remote(source.path or ""):
            continue
        files = corpus.plan([source]).files
        if (budget := budget - sum(file.size for file in files)) < 0:
            raise config.error(
                ("parity", "text"),
                f"This text is over the {_TEXT_LIMIT // 10**6} MB that a job can carry. Put it in "
                "a bucket.",
            )
        (copies := folder / f"text-{number}").mkdir()
        for index, file in enumerate(files):
            shutil.copyfile(file.path, copies / f"{index}-{os.path.basename(file.path)}")
        data["parity"]["text"][number] |= {"path": f"./{copies.name}", "name": source.label}
    return data


def _parity_text(config: Config) -> tuple[Source, ...]:
    return (config.parity and config.parity.text) or ()


def _send_tokenizer(source: object, folder: Path) -> str:
    """Copy a file, hub model or object, so that the nodes need no access to the original."""
    found = find_files(source)
    (copy := folder / "base").mkdir()
    (copy / TOKENIZER).write_text(json.dumps(found.document, ensure_ascii=False), "utf-8")
    for name, content in found.beside.items():
        # The job drops copies of the old vocabulary, and needs only their names for its warning.
        storage.write_bytes(str(copy / name), b"" if name in VOCABULARY_COPIES else content)
    return f"./{copy.name}"
