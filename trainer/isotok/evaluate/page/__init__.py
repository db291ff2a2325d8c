"""A report as one HTML file that needs nothing else."""

import json
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

from isotok import storage
from isotok.errors import ConfigError
from isotok.evaluate.entries import Entries
from isotok.evaluate.figures import figure
from isotok.evaluate.page.listing import listings
from isotok.evaluate.report import ModelShape, Report, TextMetrics
from isotok.evaluate.thresholds import OF_TEXT

_START = b"<!DOCTYPE html>"
_SCRIPTS = ("elements.js", "charts.js", "sections.js", "vocabulary.js")
_MOST_BYTES = 9_900_000
"""The budget for the page's data, so that the page stays under 10 MB and can be mailed."""
_USUAL_MODEL = ModelShape(width=2048, layers=16)


def check_destination(path: str) -> None:
    """Refuse to replace anything but an HTML page, so that `--html data.txt` loses no file."""
    found = storage.stat(path)
    if found and found.is_folder:
        raise ConfigError(f"--html {path} is a folder. Name a file, such as report.html.")
    if found and found.size:
        with storage.open_input(path) as stream:
            if stream.read(len(_START)).lower() != _START.lower():
                raise ConfigError(f"--html {path} exists and is not a page. Choose another name.")


def write_page(report: Report, path: str) -> None:
    # The name of a file or folder need not be Unicode.
    storage.write_bytes(path, render_page(report).encode(errors="backslashreplace"))


def render_page(report: Report) -> str:
    data = report.to_data()
    # Groups are listed, since JavaScript reorders keys that are numbers.
    data["groups"] = list(data.pop("shares").items())
    data["model"] = asdict(report.model or _USUAL_MODEL)
    for shown, one in zip(data["tokenizers"], report.tokenizers, strict=True):
        shown["total"], shown["groups"] = _cells(one.total), list(map(_cells, one.groups.values()))
        shown["samples"] = list(one.samples.values())
        used = set().union(*one.samples.values())
        entries = Entries.of(one.entries)
        pieces = entries.take(row for row, id in enumerate(entries.ids) if id in used)
        shown["pieces"] = {entry.id: (entry.text, *entry.flags) for entry in pieces}
        for key in ("longest", "unreachable_ids", "partial_utf8_ids"):
            del shown["vocabulary"][key]
    budget = max(_MOST_BYTES - len(_as_json(data).encode(errors="replace")), _MOST_BYTES // 4)
    for shown, listing in zip(data["tokenizers"], listings(report.tokenizers, budget), strict=True):
        shown["listing"] = listing
    script = "\n".join(map(_read, _SCRIPTS))
    return Template(_read("page.html")).substitute(
        style=_read("page.css"), data=_as_json(data), script=script
    )


def _cells(metrics: TextMetrics) -> dict[str, Any]:
    """Each metric as its value, its margin, and the text that the terminal shows."""
    cells = {
        name: (getattr(metrics, name), getattr(metrics.margins, name, None), figure(metrics, name))
        for name in OF_TEXT
    }
    loss = metrics.example_loss and asdict(metrics.example_loss)
    return cells | {"documents": metrics.documents, "bytes": metrics.bytes, "example_loss": loss}


def _as_json(data: object) -> str:
    """With no "<" in it, no token can end the element that holds the data."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
