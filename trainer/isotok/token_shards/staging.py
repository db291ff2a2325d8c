"""Encodes the sources that a set lacks, and stages their shards. The set itself is not touched."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from isotok import storage
from isotok.corpus import Corpus, ReadReport
from isotok.dataset import DataConfig, Dataset, select
from isotok.engine import Executor
from isotok.errors import ConfigError
from isotok.progress import Progress
from isotok.token_shards.assignments import FILLED, Receipts, Target, assign, write_in_order
from isotok.token_shards.encoding import EncodingPipeline
from isotok.token_shards.evening import Join, even_runs, join_each
from isotok.token_shards.formats import format_named
from isotok.token_shards.grouping import folder_name
from isotok.token_shards.growth import Member
from isotok.token_shards.options import ShardOptions, input_size
from isotok.token_shards.receipts import STAGING, Piece, Receipt
from isotok.token_shards.record import Place, TokenShard
from isotok.token_shards.shuffling import write_shuffled
from isotok.token_shards.writing import ShardWriter

# Little is held out, so an assignment for validation covers this many times the input.
_VALIDATION_INPUT = 16
_STAGES = {"train": "Tokenizing", "validation": "Tokenizing the holdout"}


@dataclass
class Staging:
    """One run's encoding. It fills in what each member stores."""

    members: list[Member]
    settings: dict[str, Any]
    options: ShardOptions
    writer: ShardWriter
    moves: dict[str, str] = field(default_factory=dict)
    """The staged path of each new file, by its path in the set."""

    def run(
        self, config: DataConfig, corpus: Corpus, executor: Executor, progress: Progress
    ) -> None:
        read = {number: member for number, member in enumerate(self.members) if member.is_read}
        dataset = self._select(config, corpus, executor, progress)
        self._write(dataset, read, "train")
        if config.holdout:
            self._write(dataset.held_out(), read, "validation")

    def _select(
        self, config: DataConfig, corpus: Corpus, executor: Executor, progress: Progress
    ) -> Dataset:
        """A source that is not encoded is left unopened, unless de-duplication needs it."""
        sources, listings = [], []
        for member in self.members:
            source = corpus.sources[member.position]
            is_needed = member.is_read or config.deduplicate
            keys = {"group_by": member.grouping.group_by}
            unread = {"max_bytes": None, "sample": None, "path": source.label, "data": None}
            sources.append(source.replace(**(keys if is_needed else keys | unread)))
            listings.append(member.listing if is_needed else replace(member.listing, files=[]))
        corpus = replace(
            corpus,
            sources=tuple(sources),
            listings=tuple(listings),
            whole_documents=True,
            shard_sizes=tuple(map(self._input_size, self.members)),
        )
        # What de-duplication chose is saved beside the receipts, so that resuming skips that too.
        run = config.run.replace(work_dir=storage.join(self.writer.output, STAGING))
        config = replace(config, sources=corpus.sources, run=run)
        return select(config, corpus, EncodingPipeline(self.writer.tokenizer), executor, progress)

    def _input_size(self, member: Member) -> int:
        size = sum(file.size for file in member.listing.files)
        return input_size(self.options, size if member.source.path else None)

    def _write(self, dataset: Dataset, members: dict[int, Member], split: str) -> None:
        targets = {number: self._target(member, split) for number, member in members.items()}
        targets = {number: one for number, one in targets.items() if one.wanted != frozenset()}
        assignments = assign(dataset, targets)
        if dataset.size is not None:
            assignments = iter(planned := list(assignments))
            self._check_count(len(planned))
        if (seed := self.options.shuffle) is None:
            receipts = write_in_order(dataset, assignments, self.writer, _STAGES[split])
        else:
            receipts = write_shuffled(dataset, assignments, self.writer, _STAGES[split], seed)
        if reused := sum(
            receipt.is_reused and bool(receipt.pieces) for receipt in receipts.values()
        ):
            dataset.progress.note(f"Kept {reused:,} parts that an interrupted run had encoded")
        if split == "train":
            self._note_reading(dataset, members, receipts)

        by_source: dict[int, dict[int, Receipt]] = defaultdict(dict)
        for (source, number), receipt in sorted(receipts.items()):
            by_source[source][number] = receipt
        shards = [
            (shard, Join(f"{target.folder}/joined-{number}", pieces, 2 * shard.tokens))
            for source, target in targets.items()
            for number, (shard, pieces) in enumerate(
                self._shards(members[source], split, by_source[source])
            )
        ]
        self._check_count(sum(s.split == split for one in self.members for s in one.stored.shards))
        self._join(dataset, shards)

    def _target(self, member: Member, split: str) -> Target:
        """Whether groups get folders is known only once the training split has been read."""
        is_train, stored = split == "train", member.stored
        spans = (range(s.first[0], s.last[0] + 1) for s in member.lost if s.split == split)
        return Target(
            f"{STAGING}/{member.identity(self.settings)}/{split}",
            f"{split}/{stored.number:02}",
            self._input_size(member) * (1 if is_train else _VALIDATION_INPUT),
            member.grouping,
            is_by_group=member.grouping.may_differ if is_train else stored.is_by_group,
            is_settled=not is_train,
            wanted=frozenset().union(*spans) if member.lost else None,
        )

    def _note_reading(
        self, dataset: Dataset, members: dict[int, Member], receipts: Receipts
    ) -> None:
        reports = [ReadReport() for _ in self.members]
        for (source, _), receipt in receipts.items():
            reports[source] += receipt.report
        dataset.warn_of_faults(reports)
        for number, member in members.items():
            if not member.lost:
                stored, grouping, report = member.stored, member.grouping, reports[number]
                stored.identity, stored.group_by = member.identity(self.settings), grouping.group_by
                stored.sizes = replace(report, faults=[], lines={}).to_data()
                stored.written = sorted(filter(grouping.keeps, report.bytes))
                stored.is_by_group = grouping.differ(report.bytes)
                stored.reading = report.summary() | {"duplicates": dataset.duplicates[number]}

    def _shards(
        self, member: Member, split: str, receipts: dict[int, Receipt]
    ) -> Iterator[tuple[TokenShard, list[Piece]]]:
        """The shards to make, each with its pieces."""
        stored, format = member.stored, format_named(self.options.format)
        groups: dict[str, list[tuple[Place, Piece]]] = defaultdict(list)
        for number, receipt in receipts.items():
            for index, piece in enumerate(receipt.pieces):
                groups[piece.group if stored.is_by_group else ""].append(((number, index), piece))
        if member.lost:
            for shard in (shard for shard in member.lost if shard.split == split):
                yield shard, [p for at, p in groups[shard.group] if shard.first <= at <= shard.last]
            return
        # A group's pieces are gathered until they are about as large as an assignment's.
        spooled = sum(piece.tokens for own in groups.values() for _, piece in own if piece.segments)
        least = min(FILLED * spooled / max(len(receipts), 1), format.full_at / 2)
        for group, own in sorted(groups.items()):
            # One glob must match the shards of all sources, for a trainer that takes no weights.
            subfolder = (
                f"{'/' if format.takes_weights else '-'}{folder_name(group)}" if group else ""
            )
            for number, run in enumerate(even_runs([p.tokens for _, p in own], least, 0.5)):
                places, pieces = zip(*own[run], strict=True)
                prefix = f"{split}/{stored.folder}{subfolder}/shard-{number:06}"
                sizes = sum(p.documents for p in pieces), sum(p.tokens for p in pieces)
                stored.shards.append(
                    TokenShard(split, group, prefix, *sizes, places[0], places[-1])
                )
                yield stored.shards[-1], list(pieces)

    def _join(self, dataset: Dataset, shards: list[tuple[TokenShard, Join]]) -> None:
        """Give each shard its files: those of its one piece, or of a copy of its pieces."""
        joins = [join for _, join in shards if len(join.pieces) > 1 or join.pieces[0].segments]
        joined: dict[str, Piece] = {}
        if joins:
            task = partial(join_each, self.writer.output, self.writer.layout)
            dataset.scan_items(joins, sum(j.size for j in joins), task, "Joining", joined.update)
        for shard, join in shards:
            piece, shard.files = joined.get(join.name, join.pieces[0]), []
            for file in piece.files:
                path = shard.prefix + file["path"].removeprefix(piece.prefix)
                shard.files.append(file | {"path": path})
                self.moves[path] = file["path"]

    def _check_count(self, count: int) -> None:
        if count > (most := format_named(self.options.format).most_shards):
            raise ConfigError(
                f"This makes {count:,} shards, and a set for {self.options.format} holds at most "
                f"{most:,}. Raise --input-per-shard, or give fewer groups a weight."
            )
