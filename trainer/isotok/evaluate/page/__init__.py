"""A report as one HTML file that needs nothing else."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

from isotok import storage
from isotok.evaluate.entries import Entries
from isotok.evaluate.figures import figure
from isotok.evaluate.metrics import FEWEST_DOCUMENTS
from isotok.evaluate.page.listing import listings
from isotok.evaluate.report import ModelShape, Report, TextMetrics
from isotok.evaluate.thresholds import OF_TEXT, OF_TOTAL
from isotok.formats.runtimes import Verdict
from isotok.output_folder.manifest import sha256
from isotok.output_folder.ownership import require_replaceable, start_of

_SEAL = b"<!-- isotok sha256 "
"""A page ends with the hash of the rest, which shows that it is isotok's and is unedited."""
_UNSEALED_HEAD = b"""script-src 'unsafe-inline'">\n<title>Tokenizer report</title>"""
"""The mark of a page of release 0.2.0, which has no seal."""
_SCRIPTS = ("elements", "charts", "sections", "comparison", "libraries", "vocabulary")
_MOST_BYTES = 9_900_000
"""The budget for the page's data, so that the page stays under 10 MB and can be mailed."""
_AS_THEY_ARE = ("documents", "bytes", "example_loss", "tokens_by_class", "change_by_class")
_USUAL_MODEL = ModelShape(width=2048, layers=16)


def check_destination(path: str) -> None:
    """Refuse to replace anything but a page that isotok wrote."""
    require_replaceable(path, _is_our_page, "is not a page as isotok wrote it")


def write_page(report: Report, path: str, verdicts: Sequence[Sequence[Verdict]]) -> None:
    """Write the page. `verdicts` says where each of the report's tokenizers runs."""
    check_destination(path)
    page = render_page(report, verdicts)
    # The name of a file or folder need not be Unicode.
    storage.write_bytes(path, _sealed(page.encode(errors="backslashreplace")))


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + sha256(page).encode() + b" -->\n"


def _is_our_page(file: storage.File) -> bool:
    content = start_of(file, 10 * _MOST_BYTES)
    page, seal, _ = content.rpartition(_SEAL)
    return content == _sealed(page) if seal else not content or _UNSEALED_HEAD in content[:400]


def render_page(report: Report, verdicts: Sequence[Sequence[Verdict]]) -> str:
    data = report.to_data()
    # Groups are listed, since JavaScript reorders keys that are numbers.
    data["groups"] = list(data.pop("shares").items())
    data["sampleNames"] = list(report.tokenizers[0].samples)
    data["fewestDocuments"] = FEWEST_DOCUMENTS
    data["verdicts"] = [[verdict._asdict() for verdict in row] for row in verdicts]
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
    script = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    return Template(_read("page.html")).substitute(
        style=_read("page.css"), data=_as_json(data), script=script
    )


def _cells(metrics: TextMetrics) -> dict[str, Any]:
    """Each metric as its value, its margin, and the text that the terminal shows."""
    cells = {
        name: (getattr(metrics, name), getattr(metrics.margins, name, None), figure(metrics, name))
        for name in OF_TEXT + OF_TOTAL
    }
    plain = asdict(metrics)
    return cells | {name: plain[name] for name in _AS_THEY_ARE}


def _as_json(data: object) -> str:
    """With no "<" in it, no token can end the element that holds the data."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
