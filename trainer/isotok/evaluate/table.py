"""A report as plain text for a terminal or a log."""

from collections.abc import Mapping

from isotok.evaluate.report import Evaluation, Report, TextMetrics
from isotok.progress import columns, visible

TOTAL = "(all)"
_SCRIPTS_SHOWN = 6
_LONGEST_SHOWN = 3
_WIDEST_TOKEN = 24


def render_table(report: Report) -> str:
    evaluations = report.tokenizers
    of_text = render_text_table({one.name: (one.total, one.groups) for one in evaluations})
    details = [line for one in evaluations for line in ("", *_details(one))]
    rows = list(map(_vocabulary_cells, evaluations))
    of_vocabulary = columns([list(rows[0]), *(list(row.values()) for row in rows)], left=2)
    return "\n".join([of_text, "", of_vocabulary, *details])


def render_text_table(found: Mapping[str, tuple[TextMetrics, Mapping[str, TextMetrics]]]) -> str:
    """From each tokenizer's metrics in total and by group."""
    some_total, names = next(iter(found.values()))
    rows = [
        {"group": group, "tokenizer": tokenizer, **_text_cells(groups[group])}
        for group in (names if len(names) > 1 else ())
        for tokenizer, (_, groups) in found.items()
    ]
    rows += [
        {"group": TOTAL, "tokenizer": tokenizer, **_text_cells(total)}
        for tokenizer, (total, _) in found.items()
    ]
    hidden = {"tokenizer": len(found) == 1, "parity": some_total.parity is None}
    shown = [name for name in rows[0] if not hidden.get(name)]
    return columns([shown, *([row[name] for name in shown] for row in rows)], 1 + (len(found) > 1))


def _text_cells(metrics: TextMetrics) -> dict[str, str]:
    return {
        "tokens": f"{metrics.tokens:,}",
        "bytes/tok": _number(metrics.bytes_per_token),
        "chars/tok": _number(metrics.characters_per_token),
        "fertility": _number(metrics.fertility),
        "unknown": _percent(metrics.unknown_rate),
        "fallback": _percent(metrics.fallback_rate),
        "round trip": _percent(metrics.round_trip),
        "parity": _number(metrics.parity),
    }


def _vocabulary_cells(one: Evaluation) -> dict[str, str]:
    return {
        "tokenizer": one.name,
        "model": one.model,
        "size": f"{one.vocabulary.size:,}",
        "unused": f"{one.vocabulary.unused:,}",
        "unreachable": f"{one.vocabulary.unreachable:,}",
        "partial UTF-8": f"{one.vocabulary.partial_utf8:,}",
        "Rényi": _number(one.vocabulary.renyi_efficiency),
    }


def _details(one: Evaluation) -> list[str]:
    vocabulary = one.vocabulary
    doublings = [
        point
        for point in vocabulary.compression_by_size
        if point.size.bit_count() == 1 or point.size == vocabulary.size
    ]
    lines = {
        "scripts": [f"{s.script} {s.share:.1%}" for s in vocabulary.scripts[:_SCRIPTS_SHOWN]],
        "longest": [_clipped(entry.text) for entry in vocabulary.longest[:_LONGEST_SHOWN]],
        "bytes/tok by size": [f"{p.bytes_per_token:.2f} at {p.size:,}" for p in doublings[-4:]],
    }
    if difference := one.total.example_loss:
        lines["a loss"] = [f"{difference.text!r} comes back as {difference.decoded!r}"]
    listed = [f"  {label}: {', '.join(items)}" for label, items in lines.items() if items]
    return [visible(one.name), *listed]


def _clipped(text: str) -> str:
    return repr(text[:_WIDEST_TOKEN]) + "..." * (len(text) > _WIDEST_TOKEN)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _percent(value: float | None) -> str:
    """Rounding never gives 0% or 100%, which are kept for exactly none and all."""
    if value is None:
        return "-"
    if value in (0, 1):
        return f"{value:.0%}"
    return "<0.01%" if value < 0.0001 else f"{min(value, 0.9999):.2%}"
