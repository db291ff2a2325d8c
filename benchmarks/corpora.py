"""Build the benchmark corpora from Debian packages.

    python -m benchmarks.corpora DATA

    DATA/prose/*.jsonl, prose.txt   manuals and a dictionary in 27 languages
    DATA/code/*.jsonl, code.txt     the C sources of Linux
    DATA/cjk.txt                    the Chinese and Japanese parts of prose
    DATA/small.txt                  the first megabyte of prose
    DATA/web.txt                    800 MB from `benchmarks.web`

A record has `text`, `lang` and `page`; a help page has the same `page` in every language.
This needs `apt-get update` to have been run on Debian 12. The text keeps its authors' licences,
and package versions drift, so compare only figures from one build.
"""

import gzip
import html
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from benchmarks import web

HELP_LANGUAGES = ("de", "el", "es", "fr", "hi", "ja", "km", "ko", "ru", "vi", "zh-cn")

_MARKUP = re.compile(r"<(script|style|head)\b.*?</\1>|<[^>]+>", re.S)
_BLANK_LINES = re.compile(r"\n\s*\n\s*")
_PART_BYTES = 64 << 20


class Document(NamedTuple):
    source: str
    text: str
    lang: str
    page: str


def prose() -> Iterator[Document]:
    for source, package in (("kernel-docs", "linux-doc-6.1"), ("python-docs", "python3.11-doc")):
        for path, text in _texts(package, "*.rst.txt"):
            yield Document(source, text, "en", path.name)
    for _, text in _texts("dict-gcide", "*.dz"):
        lines = text.splitlines(keepends=True)
        for start in range(0, len(lines), 100):
            yield Document("dictionary", "".join(lines[start : start + 100]), "en", str(start))
    for path, text in _texts("debian-handbook", "*.html"):
        yield Document("handbook", text, path.parent.name[:2], path.name)
    for lang in ("ja", "ru", "zh"):
        for path, text in _texts(f"manpages-{lang}", "usr/share/man/**/*.gz"):
            yield Document(f"man-{lang}", text, lang, path.name)
    for lang in HELP_LANGUAGES:
        for path, text in _texts(f"libreoffice-help-{lang}", "*.html"):
            yield Document(f"help-{lang}", text, lang[:2], path.as_posix().partition("/text/")[2])


def code() -> Iterator[Document]:
    done = 0
    for path in _files("linux-source-6.1", "linux-source-*.tar.xz"):
        with tarfile.open(path, "r|xz") as archive:
            for member in archive:
                is_c = member.isfile() and member.name.endswith((".c", ".h"))
                if is_c and (file := archive.extractfile(member)):
                    text = file.read().decode(errors="ignore")
                    yield Document(f"part-{done // _PART_BYTES:02}", text, "c", member.name)
                    done += member.size


def records(*paths: Path) -> Iterator[dict[str, str]]:
    for path in paths:
        with path.open("rb") as lines:
            yield from map(json.loads, lines)


def write_records(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def build(data: Path) -> None:
    for name, documents in (("prose", prose()), ("code", code())):
        (data / name).mkdir(parents=True, exist_ok=True)
        parts = [
            write_records(
                data / name / f"{source}.jsonl",
                ({"text": text, "lang": lang, "page": page} for _, text, lang, page in group),
            )
            for source, group in groupby(documents, lambda document: document.source)
        ]
        _write_plain(data / f"{name}.txt", records(*parts))
    everything = records(*sorted(data.glob("prose/*.jsonl")))
    _write_plain(data / "cjk.txt", (row for row in everything if row["lang"] in ("zh", "ja")))
    with (data / "prose.txt").open("rb") as whole:
        (data / "small.txt").write_bytes(whole.read(10**6) + whole.readline())
    web.write(data / "web.txt", 800 * 10**6)


def _write_plain(path: Path, rows: Iterable[dict[str, str]]) -> None:
    with path.open("wb") as plain:
        plain.writelines(row["text"].encode() for row in rows)
    print(f"{path}: {path.stat().st_size / 1e6:,.0f} MB")


def _files(package: str, pattern: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=root, check=True)
        subprocess.run(["dpkg-deb", "-x", next(root.glob("*.deb")), root], check=True)
        yield from (p for p in sorted(root.rglob(pattern)) if p.is_file() and not p.is_symlink())


def _texts(package: str, pattern: str) -> Iterator[tuple[Path, str]]:
    for path in _files(package, pattern):
        stored = path.read_bytes()
        raw = gzip.decompress(stored) if path.suffix in (".gz", ".dz") else stored
        text = raw.decode(errors="ignore")
        if path.suffix == ".html":
            text = _BLANK_LINES.sub("\n\n", html.unescape(_MARKUP.sub("", text))).strip() + "\n"
        yield path, text


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build(Path(sys.argv[1]))
