"""Lists the files of each source, and groups or cuts them into shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from isotok import storage
from isotok.common.frozen import frozen_value
from isotok.config.corpus_formats import COMPRESSED, format_by_extension
from isotok.config.sources import Source
from isotok.corpus import formats, in_memory
from isotok.corpus.detection import NotCorpus, detect
from isotok.corpus.input_file import open_input_file
from isotok.corpus.listing import Listing, list_sources
from isotok.corpus.shards import FileRange, Reading, Shard
from isotok.progress import Progress, warn
from isotok.storage import File

_FILES_IN_SHARD = 2000


@frozen_value
class Corpus:
    """The sources of a run and their files. No file has been read yet."""

    sources: tuple[Source, ...]
    listings: tuple[Listing, ...]
    """A listing for each source. Data in memory has an empty listing."""
    huggingface: bool
    """Whether plain text is read by line, as `tokenizers` reads it."""
    whole_documents: bool = False
    """Whether documents are wanted as they are, with their ends, and not to learn from.

    A text file that is one document then stays in one shard, `truncate` does not apply, and input
    that leaves the end of a document in doubt is refused.
    """
    memory: int | None = None
    """The bytes that the run may use, which limit a record and a window of compression."""
    shard_sizes: tuple[int, ...] = ()
    """A size of shard for each source, which takes the place of the one that `shards` is given."""

    @property
    def files(self) -> list[File]:
        return [file for listing in self.listings for file in listing.files]

    @property
    def size(self) -> int | None:
        """The bytes as stored, or None if some data is in memory."""
        if any(source.path is None for source in self.sources):
            return None
        return sum(file.size for file in self.files)

    def shards(self, shard_size: int) -> Iterator[Shard]:
        """Shards of about `shard_size` bytes, in order. Taking them consumes data in memory."""
        for number, (source, listing) in enumerate(zip(self.sources, self.listings, strict=True)):
            reading = Reading.of(source, self.huggingface, self.whole_documents)
            reading = replace(reading, is_source_code=listing.is_source_code, memory=self.memory)
            shard_size = self.shard_sizes[number] if self.shard_sizes else shard_size
            if source.path is None:
                for held, size in in_memory.load(source.data, source.label, reading, shard_size):
                    yield Shard(number, reading, size, held=held)
            else:
                cut = partial(_cuts, reading, shard_size, self.whole_documents)
                files = zip(listing.files, storage.for_each(cut, listing.files), strict=True)
                yield from _file_shards(number, reading, files, shard_size)

    def describe(self) -> list[dict[str, Any]]:
        """The inputs, for run.json."""
        return [
            {
                "source": source.label,
                **({"revision": listing.revision} if listing.revision else {}),
                "file_count": len(listing.files),
                "stored_bytes": sum(file.size for file in listing.files),
                "skipped_file_count": len(listing.skipped),
            }
            for source, listing in zip(self.sources, self.listings, strict=True)
        ]


def plan(
    sources: Sequence[Source],
    exclude: Iterable[str | None] = (),
    huggingface: bool = False,
    progress: Progress | None = None,
) -> Corpus:
    """List the sources' files. An excluded path is skipped, unless a source names it exactly."""
    excluded = [path for path in exclude if path]
    listings = list_sources(sources, excluded)
    for source, listing in zip(sources, listings, strict=True):
        _warn_of_surprises(source, listing, progress or Progress())
    return Corpus(_with_names(sources), tuple(listings), huggingface)


def _with_names(sources: Sequence[Source]) -> tuple[Source, ...]:
    """Number the unnamed sources in memory, as sources that share a label count as one."""
    unnamed = [n for n, source in enumerate(sources) if not source.name and not source.path]
    return tuple(
        source.replace(name=f"data {number + 1}")
        if number in unnamed and len(unnamed) > 1
        else source
        for number, source in enumerate(sources)
    )


def _warn_of_surprises(source: Source, listing: Listing, progress: Progress) -> None:
    if listing.skipped:
        more = len(listing.skipped) - 3
        names = ", ".join(listing.skipped[:3]) + (f" and {more:,} more" if more > 0 else "")
        progress.note(f"Skipped as hidden, not data, or a second name of a file: {names}.")
    if source.format == "auto" and not listing.is_source_code:
        examples = {
            format_by_extension(file.path) or "text": file.path for file in reversed(listing.files)
        }
        _warn_of_unused_options(source, examples)


def _warn_of_unused_options(source: Source, examples: dict[str, str]) -> None:
    """Warn of options that some files ignore. `examples` has a file of each format."""
    for key, is_set, names, kind in (
        ("unit", source.unit != "document", ("text",), "plain text"),
        ("separator", source.separator is not None, ("text",), "plain text"),
        ("join", source.join is not None, ("jsonl", "json", "parquet", "arrow"), "lists of texts"),
        ("delimiter", source.delimiter is not None, ("csv", "tsv"), "CSV and TSV"),
        ("quoting", source.quoting is False, ("csv", "tsv"), "CSV and TSV"),
    ):
        if is_set and (others := [path for name, path in examples.items() if name not in names]):
            fault = f"`{key}` is for {kind}, so it has no effect on"
            remedy = f"Remove it, or set `format: {names[0]}` if that is what the file holds."
            warn(f"{fault} {min(others)}. {remedy}", recorded=f"{fault} some files. {remedy}")


def _file_shards(
    source: int, reading: Reading, files: Iterable[tuple[File, Sequence[int]]], size: int
) -> Iterator[Shard]:
    """Group small files into shards, and make a shard of each range of a large file."""

    def shard(ranges: list[FileRange]) -> Shard:
        return Shard(source, reading, sum(p.stop - p.start for p in ranges), tuple(ranges))

    group: list[FileRange] = []
    group_size = 0
    for file, cuts in files:
        if group and (cuts or group_size + file.size > size or len(group) == _FILES_IN_SHARD):
            yield shard(group)
            group, group_size = [], 0
        if cuts:
            yield from (shard([FileRange(file, *span)]) for span in pairwise([0, *cuts, file.size]))
        else:
            group.append(FileRange(file, 0, file.size))
            group_size += file.size
    if group:
        yield shard(group)


def _cuts(reading: Reading, size: int, whole_documents: bool, file: File) -> Sequence[int]:
    """The offsets that cut a file into ranges of about `size` bytes. A small file has none."""
    if file.size <= size or file.path.lower().endswith(COMPRESSED):
        return []
    with open_input_file(file, reading.encoding) as opened:
        try:
            name = detect(opened, reading)
        except NotCorpus:
            return []
        is_one_document = (name, reading.unit, reading.separator) == ("text", "document", None)
        if whole_documents and is_one_document:
            return []
        module = formats.module_of(name)
        return module.cuts(opened, size) if hasattr(module, "cuts") else []
