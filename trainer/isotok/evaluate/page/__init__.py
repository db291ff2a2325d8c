"""A report as one HTML file that needs nothing else."""

import json
from importlib.resources import files
from string import Template

from isotok import storage
from isotok.errors import ConfigError
from isotok.evaluate.report import Report

_START = b"<!DOCTYPE html>"


def check_destination(path: str) -> None:
    """Only a page may be replaced, so that a slip such as `--html data.txt` loses no file."""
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
    for shown, one in zip(data["tokenizers"], report.tokenizers, strict=True):
        shown["groups"] = list(shown["groups"].items())  # JavaScript reorders keys that are numbers
        shown["samples"] = list(one.samples.items())
        shown["entries"] = [
            (e.id, e.token, e.text, e.bytes, e.uses, e.script, e.flags) for e in one.entries
        ]
    # With no "<" in it, no token can end the element that holds the data.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    script = "\n".join(map(_read, ("elements.js", "charts.js", "sections.js")))
    return Template(_read("page.html")).substitute(
        style=_read("page.css"), data=text, script=script
    )


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
