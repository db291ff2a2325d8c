"""Refuses a selection of documents that is not what the config asks for."""

import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

from isotok.config.corpus_formats import holds_records
from isotok.config.sources import Source
from isotok.corpus import Corpus, ReadReport
from isotok.errors import ConfigError, InputError
from isotok.progress import warn

_GROUPS_LISTED = 20
# A holdout is far off if the odds of a byte being in it differ from those asked for by more.
_MOST_TOO_LARGE, _MOST_TOO_SMALL = 4, 10
_HARMLESS_EXCESS = 0.1
_UNIT = "Set `unit` to `line` or `paragraph`, or set `separator`"


def check_selection(
    corpus: Corpus,
    holdout: Decimal | None,
    reports: Sequence[ReadReport],
    duplicates: Mapping[int, int],
) -> None:
    """Check the reports of a pass over the whole corpus."""
    has_text = any(report.bytes.total() for report in reports)
    for number, (source, report) in enumerate(zip(corpus.sources, reports, strict=True)):
        if source.weight == 0:
            continue
        if holdout:
            _check_excess(corpus, number, float(holdout), reports)
        if report.bytes.total():
            _check_weights(source, sorted({*report.bytes, *report.filtered_groups}))
        elif source.sample or source.max_bytes:
            key = "max_bytes" if source.max_bytes else "sample"
            smaller = f" {_UNIT}." if _is_file_by_file(corpus, number) else ""
            raise InputError(
                f"{source.label} gives no text: `{key}` keeps whole documents, and kept none."
                f"{smaller} Raise `{key}`, or remove the source."
            )
        elif duplicates.get(number):
            warn(f"{source.label} gives no text, as `deduplicate` finds it all in other sources.")
        elif has_text:  # Each command has its own words for a corpus that is wholly empty.
            raise InputError(
                f"{source.label} gives no text. Check its path and `field`, or remove the source."
            )
    if holdout:
        _check_shortage(corpus, float(holdout), reports)


def _check_excess(corpus: Corpus, source: int, asked: float, reports: Sequence[ReadReport]) -> None:
    held, kept = _sides([reports[source]])
    if held and kept and not _is_file_by_file(corpus, source):
        # A source of a few records is ordinary in a mixture, and chance decides its own share.
        held, kept = min((held, kept), _sides(reports), key=lambda sides: sides[0] / sum(sides))
    is_far = held * (1 - asked) > _MOST_TOO_LARGE * asked * kept
    if held and (not kept or (is_far and held > (asked + _HARMLESS_EXCESS) * (held + kept))):
        raise _far_off(corpus, source, asked, held / (held + kept))


def _check_shortage(corpus: Corpus, asked: float, reports: Sequence[ReadReport]) -> None:
    held, kept = _sides(reports)
    largest = max(range(len(reports)), key=lambda number: reports[number].sides.total())
    is_far = _MOST_TOO_SMALL * held * (1 - asked) < asked * kept
    if is_far and _is_file_by_file(corpus, largest):
        raise _far_off(corpus, largest, asked, held / (held + kept))


def _sides(reports: Sequence[ReadReport]) -> tuple[int, int]:
    """The bytes that are held out, and the bytes that are kept."""
    held, kept = (sum(report.sides[side] for report in reports) for side in ("held out", "kept"))
    return held, kept


def _far_off(corpus: Corpus, source: int, asked: float, share: float) -> InputError:
    remedy = _UNIT if _is_file_by_file(corpus, source) else "Give more or shorter documents"
    return InputError(
        f"`holdout: {asked:g}` sets aside {share:.0%} of {corpus.sources[source].label}, since it "
        f"takes whole documents and there are few. {remedy}, or remove `holdout`."
    )


def _is_file_by_file(corpus: Corpus, number: int) -> bool:
    """Whether a source has text files that are each one document."""
    source, files = corpus.sources[number], corpus.listings[number].files
    is_whole = source.unit == "document" and not source.separator and not corpus.huggingface
    if source.format == "auto":
        return is_whole and not all(holds_records(file.path) for file in files)
    return is_whole and source.format == "text"


def _check_weights(source: Source, groups: list[str]) -> None:
    """Refuse a `weight` that names no group, or only one of a group's spellings."""
    if not isinstance(source.weight, dict):
        return
    if missing := sorted(set(source.weight) - set(groups)):
        known = ", ".join(map(repr, groups[:_GROUPS_LISTED]))
        remedy = (
            f"Remove the name, or use one of these: {known}" if any(groups) else "Set `group_by`"
        )
        names = ", ".join(map(repr, missing))
        raise ConfigError(
            f"`weight` names {names}, but {source.label} has no such group. {remedy}."
        )
    named = {plain_name(name): name for name in source.weight}
    for group in groups:
        if group not in source.weight and (alike := named.get(plain_name(group))) is not None:
            raise ConfigError(
                f"`weight` names {alike!a}, but {source.label} also has the group {group!a}. Give "
                "that group a weight too."
            )


def plain_name(group: str) -> str:
    """A group's name without differences of case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", group).strip().casefold()
