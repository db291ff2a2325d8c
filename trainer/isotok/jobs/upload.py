"""The folder that is sent to the cluster: the config as data, its small files, and the package."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from isotok import corpus, storage
from isotok.config import Config
from isotok.config.schema import is_template
from isotok.config.sources import Source
from isotok.engine.ray import node_check, shipping
from isotok.engine.ray.jobs_api import ENTRY_POINT
from isotok.storage.files import refuse_credentials
from isotok.tokenizer_file.locating import find_files
from isotok.tokenizer_file.names import CHAT_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG

_MOST_TEXT = 50_000_000  # Ray takes an upload of 100 MiB, and a tokenizer may come too.


def pack(config: Config, job_id: str, folder: Path) -> None:
    for key, texts in (("corpus", config.corpus), ("parity", _parity_text(config))):
        if any(source.path is None for source in texts):
            raise config.error(
                (key,), "A job cannot read text from this process's memory. Save it as files."
            )
    sources = (*config.corpus, *_parity_text(config))
    for path in (config.output, config.run.work_dir, *(source.path for source in sources)):
        refuse_credentials(path or "")
    order = {
        "id": job_id,
        "client": node_check.describe(),
        "config": _with_files_sent(config, folder),
        "output_mark": config.output and mark_of(config.output),
    }
    (folder / node_check.ORDER).write_text(json.dumps(order))
    shutil.copyfile(node_check.__file__, folder / ENTRY_POINT)
    shipping.stage(folder / node_check.PACKAGE)


def mark_of(output: str) -> str:
    """Equal on two machines if they see one and the same place at this path."""
    if storage.is_remote(output):
        return output
    folder = Path(output).parent
    while not folder.exists():
        folder = folder.parent
    # A network filesystem has one inode number everywhere, but not one device number.
    return f"{folder} {folder.stat().st_ino}" if folder.parent != folder else os.urandom(8).hex()


def _with_files_sent(config: Config, folder: Path) -> dict[str, Any]:
    """The paths that result are relative to the folder, in which the job starts."""
    data = config.to_data()
    data.get("run", {}).pop("address", None)
    if config.like is not None:
        data["like"] = _send_tokenizer(config.like, folder)
    if config.extend:
        data["extend"]["base"] = _send_tokenizer(config.extend.base, folder)
    if config.chat_template and not is_template(config.chat_template):
        (folder / "chat.jinja").write_bytes(storage.read_bytes(config.chat_template))
        data["chat_template"] = "./chat.jinja"
    room = _MOST_TEXT
    for number, source in enumerate(_parity_text(config)):
        if storage.is_remote(source.path or ""):
            continue
        files = corpus.plan([source]).files
        if (room := room - sum(file.size for file in files)) < 0:
            raise config.error(
                ("parity", "text"),
                f"This text is over the {_MOST_TEXT // 10**6} MB that a job can carry. Put it in "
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
    """Whether it is a file, a hub model or an object, the nodes need no way to reach it."""
    parts = find_files(source)
    (copy := folder / "base").mkdir()
    for name, content in ((TOKENIZER, parts.document), (TOKENIZER_CONFIG, parts.config)):
        (copy / name).write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    if parts.chat_template:
        (copy / CHAT_TEMPLATE).write_bytes(parts.chat_template.encode())
    return f"./{copy.name}"
