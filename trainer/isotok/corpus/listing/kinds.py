"""Tells a dataset from source code, and a dataset's records from the files that lie beside them."""

import os
import re
from functools import partial

from isotok import storage
from isotok.config.corpus_formats import (
    CODE,
    COMPRESSED,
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
# The scripts and notes that come with a dataset are at most this many, and this large in all.
_FEW_SCRIPTS, _FEW_SCRIPT_BYTES = 5, 1 << 16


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
    texts = [file for file in strays if extension_of(file.path) in _PLAIN]
    are_many = len(texts) > _FEW_SCRIPTS or _size(texts) > _FEW_SCRIPT_BYTES
    negligible = _size(records) // 100
    is_text_lost = are_many and _size(texts) > negligible
    if is_text_lost or _size(strays) > min(_size(records), max(_FEW_BYTES, negligible)):
        largest = max(texts if is_text_lost else strays, key=lambda file: file.size)
        globs = (os.path.splitext(file.path)[1] for file in (records[0], largest))
        examples = " or ".join(f"`**/*{end}`" for end in globs if end) or "`part-*`"
        remedy = f"To read one kind, give a glob such as {examples}, or make each kind a source."
        if not any(format_by_extension(file.path) in ("parquet", "arrow") for file in records):
            remedy += " To read every file as plain text, set `format: text`."
        raise InputError(
            f"{source.label} holds records ({records[0].path}) and much else ({largest.path}). "
            f"{remedy}"
        )


def refuse_unpacked_copies(files: list[File], source: Source) -> None:
    """Refuse a compressed file beside its own content, as `gunzip --keep` and `unzstd` leave it."""
    by_path = {file.path: file for file in files}
    for file in files:
        stem, extension = os.path.splitext(file.path)
        if extension.lower() in COMPRESSED and stem in by_path:
            packed, plain = _head(source, file), _head(source, by_path[stem])
            if packed and plain and packed[: len(plain)] == plain[: len(packed)]:
                raise InputError(
                    f"{stem} starts as {file.path} does, so its text would count twice. Remove "
                    f"one of them, or give a glob such as `**/*{extension}`."
                )


def _head(source: Source, file: File) -> bytes:
    with open_input_file(file, source.encoding) as opened:
        return opened.binary_head if detection.by_signature(opened.binary_head) else opened.head


def _size(files: list[File]) -> int:
    return sum(file.size for file in files)
