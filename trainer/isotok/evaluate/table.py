"""A report as plain text for a terminal or a log."""

from collections.abc import Mapping, Sequence

from isotok.common.formatting import columns, quantity, visible
from isotok.evaluate.figures import class_cells, figure, percent, text_cells
from isotok.evaluate.metrics import TextFigures, worst_group
from isotok.evaluate.report import Evaluation, Report, TextMetrics

TOTAL = "(all)"
_SCRIPTS_SHOWN = 6
_LONGEST_SHOWN = 3
_SIZES_SHOWN = 4
_WIDEST_TOKEN = 24
_WIDEST_NAMES = 100
"""If the tokenizers' names have more characters in all, numbers head their columns."""


def render_table(report: Report, metric: str | None = None) -> str:
    """The whole report as text. `metric` is shown for each group and tokenizer."""
    evaluations = report.tokenizers
    found = {one.name: TextFigures(one.total, one.groups) for one in evaluations}
    shares = report.shares if report.weighted else None
    parts = [render_text(found, shares, report.baseline, metric), _classes(report)]
    if report.model:
        parts.append(_costs(report))
    parts.append(_table(list(map(_vocabulary_cells, evaluations)), left=2))
    return "\n\n".join([*parts, *("\n".join(_details(one)) for one in evaluations)])


def render_text(
    found: Mapping[str, TextFigures],
    shares: Mapping[str, float] | None,
    baseline: str | None = None,
    metric: str | None = None,
) -> str:
    """The tables of text metrics, by tokenizer and group. Pass `shares` for weighted totals."""
    total, groups = next(iter(found.values()))
    labels = {name: {"group": name, "text": quantity(groups[name].bytes, "B")} for name in groups}
    last = {"group": TOTAL, "text": quantity(sum(one.bytes for one in groups.values()), "B")}
    if shares:
        last["share"] = "100%"
        for name in groups:
            labels[name]["share"] = percent(shares[name])
    if len(found) == 1:
        rows = [labels[name] | text_cells(groups[name]) for name in groups if len(groups) > 1]
        return _table([*rows, last | text_cells(total)])

    is_numbered = len(groups) > 1 and sum(map(len, found)) > _WIDEST_NAMES
    headings = [f"#{number}" if is_numbered else name for number, name in enumerate(found, 1)]

    def by_group(metric: str) -> str:
        def cell(name: str, metrics: TextMetrics) -> str:
            is_base = metric == "change" and name == baseline
            return figure(metrics, "bytes_per_token" if is_base else metric)

        rows = [
            [*labels[g].values(), *(cell(n, found[n].groups[g]) for n in found)] for g in groups
        ]
        rows.append([*last.values(), *(cell(name, found[name].total) for name in found)])
        title = metric
        if metric == "change":
            base = visible(baseline or "")
            title = f"bytes_per_token of {base}, and the others' change in tokens"
        return f"{title}:\n{columns([[*last, *headings], *rows], left=1)}"

    summary = [_summary_cells(name, one, baseline) for name, one in found.items()]
    if is_numbered:
        summary = [{"": number} | row for number, row in zip(headings, summary, strict=True)]
    parts = [_table(summary, left=2 if is_numbered else 1)]
    if len(groups) > 1:
        parts.append(by_group(metric or ("bytes_per_token" if baseline is None else "change")))
        parts += [by_group("parity")] if metric is None and total.parity is not None else []
    return "\n\n".join(parts)


def _table(rows: Sequence[Mapping[str, str]], left: int = 1) -> str:
    headings = list(dict.fromkeys(key for row in sorted(rows, key=len)[::-1] for key in row))
    return columns([headings, *([row.get(key, "-") for key in headings] for row in rows)], left)


def _classes(report: Report) -> str:
    """The table of tokens by class: for each tokenizer, or for each group of a lone tokenizer."""
    first, *others = report.tokenizers
    if others:
        rows = [
            {"tokenizer": one.name} | class_cells(one.total, one.name == report.baseline)
            for one in report.tokenizers
        ]
    else:
        groups = [*(first.groups.items() if len(first.groups) > 1 else ()), (TOTAL, first.total)]
        rows = [{"group": name} | class_cells(metrics, True) for name, metrics in groups]
    parts = ", and each one's part of the change" if others and report.baseline else ""
    return f"tokens_by_class{parts}:\n{_table(rows)}"


def _summary_cells(name: str, found: TextFigures, baseline: str | None) -> dict[str, str]:
    cells = {"tokenizer": name} | text_cells(found.total, name == baseline)
    if (worst := worst_group(found.groups)) is not None:
        metric = "bytes_per_token" if found.total.parity is None else "parity"
        shown = figure(found.groups[worst], metric if baseline is None else "change")
        cells["worst group"] = f"{worst} {shown}"
    return cells


def _costs(report: Report) -> str:
    """The table of costs. A lone tokenizer gets several sizes, and otherwise each gets a row."""
    assert report.model
    rows = []
    for one in report.tokenizers:
        if not one.costs:
            continue
        cheapest = min(one.costs, key=lambda cost: cost.compute_change)
        doublings = [cost for cost in one.costs if _is_shown(cost.size, one)]
        rows += [
            {
                "tokenizer": one.name,
                "size": f"{cost.size:,}",
                "tokens": f"{cost.change:+.1%}",
                "embeddings": f"{cost.embedding_parameters / 1e6:,.1f} M",
                "compute": f"{cost.compute_change:+.1%}",
                "least compute at": f"{cheapest.size:,}",
            }
            for cost in doublings[-1 if len(report.tokenizers) > 1 else -_SIZES_SHOWN :]
        ]
    against = visible(report.baseline or report.tokenizers[0].name)
    title = f"At width {report.model.width:,} and {report.model.layers} layers, against {against}:"
    return f"{title}\n{_table(rows) if rows else 'No text gave a token.'}"


def _is_shown(size: int, one: Evaluation) -> bool:
    return size.bit_count() == 1 or size == one.vocabulary.size


def _vocabulary_cells(one: Evaluation) -> dict[str, str]:
    renyi = one.vocabulary.renyi_efficiency
    return {
        "tokenizer": one.name,
        "model": one.model,
        "size": f"{one.vocabulary.size:,}",
        "unused": f"{one.vocabulary.unused:,}",
        "unreachable": f"{one.vocabulary.unreachable:,}",
        "partial UTF-8": f"{one.vocabulary.partial_utf8:,}",
        "Rényi": "-" if renyi is None else f"{renyi:.3f}",
    }


def _details(one: Evaluation) -> list[str]:
    vocabulary = one.vocabulary
    doublings = [point for point in vocabulary.compression_by_size if _is_shown(point.size, one)][
        -_SIZES_SHOWN:
    ]
    lines = {
        "scripts": [f"{s.script} {s.share:.1%}" for s in vocabulary.scripts[:_SCRIPTS_SHOWN]],
        "longest": [_clipped(entry.text) for entry in vocabulary.longest[:_LONGEST_SHOWN]],
        "bytes/tok by size": [f"{p.bytes_per_token:.2f} at {p.size:,}" for p in doublings],
    }
    if difference := one.total.example_loss:
        lines["a loss"] = [f"{difference.text!r} comes back as {difference.decoded!r}"]
    listed = [f"  {label}: {', '.join(items)}" for label, items in lines.items() if items]
    return [visible(one.name), *listed]


def _clipped(text: str) -> str:
    return repr(text) if len(text) <= _WIDEST_TOKEN else f"{text[:_WIDEST_TOKEN]!r}..."
