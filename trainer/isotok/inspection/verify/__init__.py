"""`isotok verify`: is a folder intact, and does every inference library give isotok's ids?"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from isotok.config.sources import Source
from isotok.errors import InputError
from isotok.inspection.verify.differences import ROUNDING, TIE, describe, is_tie
from isotok.inspection.verify.libraries import LIBRARIES, Library, Subject, Unavailable
from isotok.inspection.verify.samples import (
    Sample,
    added_token_samples,
    built_in_samples,
    read_samples,
)
from isotok.tokenizer import Tokenizer, folders
from isotok.tokenizer_file.chat_templates import check_chat_templates

Status = Literal["ok", "skipped", "failed"]


class Finding(NamedTuple):
    name: str
    status: Status
    detail: str


def verify(
    path: str, data: Sequence[Source], max_bytes: int, quote: bool = False
) -> Iterator[Finding]:
    """Check the manifest and then each library. Yields each result as soon as it is known.

    The libraries encode about `max_bytes` of `data`, or built-in texts if there is no data.
    Only with `quote` does a result hold text of the data, or its tokens.
    """
    quote = quote or not data
    manifest = _check_manifest(path)
    if manifest.status == "failed":
        yield manifest  # It may explain why the tokenizer does not load.
    tokenizer = Tokenizer.load(path)
    samples = read_samples(data, max_bytes, tokenizer) if data else built_in_samples(tokenizer)
    if manifest.status != "failed":
        yield manifest
    if tokenizer.parsed.chat_templates:
        yield _check_chat_templates(tokenizer)
    with tempfile.TemporaryDirectory() as scratch:
        subject = Subject(tokenizer, path, Path(scratch))
        for name, start in LIBRARIES.items():
            try:
                finding = Finding(name, *_compare(start(subject), tokenizer, samples, quote))
            except Unavailable as reason:
                finding = Finding(name, "skipped", str(reason))
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # A panic in Rust is not an Exception.
                finding = Finding(name, "failed", f"{type(error).__name__}: {error}")
            yield finding


def _check_manifest(path: str) -> Finding:
    files, faults = folders.read_listed(path)
    if faults:
        return Finding("manifest", "failed", "; ".join(faults))
    if not files:
        return Finding("manifest", "skipped", "there is no manifest.json of isotok's")
    return Finding("manifest", "ok", f"{len(files) - 1} files match their hashes")


def _check_chat_templates(tokenizer: Tokenizer) -> Finding:
    try:
        check_chat_templates(tokenizer.parsed, is_new=False)
    except InputError as error:
        return Finding("chat_template", "failed", str(error))
    return Finding("chat_template", "ok", "it is valid, and misspells no token")


def _compare(
    library: Library, tokenizer: Tokenizer, samples: list[Sample], quote: bool
) -> tuple[Status, str]:
    chosen = _readable(samples, library)
    chosen = chosen[:: max(1, -(-len(chosen) // library.max_texts))]
    if not chosen:
        raise Unavailable("it cannot be given any of these texts")
    tried = [*chosen, *_readable(added_token_samples(tokenizer), library)]
    texts = [sample.text for sample in tried]
    results = tokenizer.encode_batch(texts, add_special_tokens=library.applies_template)
    causes = []
    for sample, ours in zip(tried, results, strict=True):
        try:
            theirs = tuple(library.encode(sample.text))
        except BaseException as error:  # A library's message may repeat the text.
            if quote or isinstance(error, KeyboardInterrupt | SystemExit | Unavailable):
                raise
            fault = f"raises {type(error).__name__} on a text of {sample.origin}"
            return "failed", f"{library.label} {fault}. --quote shows its message"
        if theirs == ours.ids:
            causes.append("")
        elif library.is_excepted(sample.text):
            causes.append("that start with a space or hold a special token")
        elif not (library.rounds_scores and is_tie(ours.ids, theirs, tokenizer)):
            return "failed", f"{library.label} {describe(sample, ours, theirs, tokenizer, quote)}"
        elif is_tie(ours.ids, theirs, tokenizer, TIE):
            causes.append("where it picks another split of equal score")
        else:
            causes.append(f"where its rounded sums pick a split that is worse by under {ROUNDING}")
    if library.stale_token:
        return "failed", f"{library.label} reads a stale export: {library.stale_token}"
    counts = Counter(causes[: len(chosen)])
    same = f"{library.label} gives the same ids on {counts.pop('', 0):,} texts"
    others = (f"other ids on {n:,} ({n / len(chosen):.1%}) {why}" for why, n in counts.items())
    return "ok", ", ".join([same, *others])


def _readable(samples: Iterable[Sample], library: Library) -> list[Sample]:
    return [s for s in samples if not any(part in s.text for part in library.cannot_read)]
