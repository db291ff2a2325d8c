"""Tells a dataset from source code, and a dataset's records from the files that lie beside them."""

import os
import re
from functools import partial

from isotok import storage
from isotok.config.corpus_formats import (
    CODE,
    PROSE,
    extension_of,
    format_by_extension,
    holds_records,
)
from isotok.config.sources import Source
from isotok.corpus import detection
from isotok.corpus.input_file import open_input_file
from isotok.errors import InputError
from isotok.storage import File

# What is published with a dataset, and is never part of it.
_COMPANION = re.compile(
    r"(readme|licen[sc]e|copying|notice|citation|changelog|authors)([-_]\w+)?(\.(md|rst|txt|cff))?"
    r"|(md5|sha\d*|check)sums?(\.txt)?|requirements\.txt|dataset_infos?\.json"
    r"|.*\.(md5|sha\d*|asc|sig|lock|png|jpe?g|gif|svg|webp|pdf)",
    re.DOTALL | re.IGNORECASE,
)
_PLAIN = CODE | PROSE | {".ipynb"}
_FEW_BYTES = 1 << 20
_FEW_FILES = 1000


def choose(files: list[File], source: Source) -> tuple[list[File], bool]:
    """The files that are data, and whether they are source code."""
    if source.format == "text":
        return files, False
    rest = [file for file in files if not _COMPANION.fullmatch(os.path.basename(file.path))]
    if source.format != "auto":
        return rest or files, False
    records = [file for file in rest if holds_records(file.path)]
    others = [file for file in rest if not format_by_extension(file.path)]
    if _is_source_code(rest, records, source):
        return files, True
    unnamed = _records_by_content(others, source)
    if not records and not unnamed:
        return files, False
    strays = set(others).difference(unnamed)
    _refuse_large(sorted(strays, key=lambda file: file.path), records + unnamed, source)
    return [file for file in rest if file not in strays], False


def _is_source_code(files: list[File], records: list[File], source: Source) -> bool:
    """Whether there is code, with no records to read, and it outweighs any data beside it."""
    code = [file for file in files if extension_of(file.path) in CODE]
    if not code or source.field != "text" or source.group_by:
        return False
    if any(format_by_extension(file.path) not in ("json", "csv", "tsv") for file in records):
        return False
    unnamed = [file for file in files if not extension_of(file.path)]
    suspects = records + unnamed[:_FEW_FILES]
    data = _size([file for file in files if format_by_extension(file.path) == "text"])
    for file, head in zip(
        suspects, storage.for_each(partial(_head, source), suspects), strict=True
    ):
        is_delimited = format_by_extension(file.path) in ("csv", "tsv")
        if is_delimited and b"text" in re.findall(rb"\w+", head.partition(b"\n")[0].lower()):
            return False
        if detection.starts_with_record(head, "text") or head.startswith(b"PAR1"):
            return False
        is_large = file.size > _FEW_BYTES and "lock" not in os.path.basename(file.path)
        if is_delimited or is_large or detection.starts_as_table(head):
            data += file.size
    return data <= _size(code)


def _records_by_content(others: list[File], source: Source) -> list[File]:
    """The files that hold records though their names do not say so, as `part-00000` may."""
    suspects = [file for file in others if extension_of(file.path) not in _PLAIN]
    found: list[File] = []
    # A large folder of prose is not opened file by file, only to learn that it is prose.
    for part in (suspects[:_FEW_FILES], suspects[_FEW_FILES:]):
        heads = storage.for_each(partial(_head, source), part)
        found += [f for f, head in zip(part, heads, strict=True) if detection.is_records(head)]
        if not found:
            break
    return found


def _refuse_large(strays: list[File], records: list[File], source: Source) -> None:
    """Refuse to leave out so much that it may be the corpus itself."""
    if _size(strays) > min(_size(records), max(_FEW_BYTES, _size(records) // 100)):
        largest = max(strays, key=lambda file: file.size)
        raise InputError(
            f"{source.label} holds records ({records[0].path}) and much else ({largest.path}). To "
            f"read one kind, give a glob such as `**/*{os.path.splitext(records[0].path)[1]}`, or "
            "make each kind a source. To read every file as plain text, set `format: text`."
        )


def _head(source: Source, file: File) -> bytes:
    with open_input_file(file, source.encoding) as opened:
        return opened.binary_head if detection.by_signature(opened.binary_head) else opened.head


def _size(files: list[File]) -> int:
    return sum(file.size for file in files)
