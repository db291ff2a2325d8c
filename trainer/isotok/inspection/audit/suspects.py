"""What makes a token a suspect, how suspects are ranked, and which keys remove them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from isotok.evaluate.document_counts import rare_tokens
from isotok.inspection.audit.lines import MANY_COPIES, LineCounts
from isotok.inspection.audit.report import Reason, Suspect, TokenFacts
from isotok.models.private import is_public
from isotok.text import Pipeline
from isotok.text.specs import flatten
from isotok.tokenizer_file.token_graph import TokenGraph

Findings = dict[Reason, set[int]]

_REASONS: tuple[Reason, ...] = get_args(Reason)
_FROM_THE_CORPUS = 3  # The first so many reasons rank together, by how much text is behind them.

_LONGEST = 48
_MIN_DOCUMENTS = 3
_MOST_USES_LEFT = 10
_SHORTEST_PART_OF_ADDRESS = 4
_SPECIAL = re.compile(r"[][\\.+*?^$(){}|]")


def by_text(graph: TokenGraph) -> Findings:
    """The suspects that a token's text alone reveals."""
    texts = {id: graph.meanings[id] for id in graph.learned}
    return {
        "address or key": {id for id, t in texts.items() if not is_public(t)},
        "very long": {id for id in texts if len(graph.body(id)) > _LONGEST},
        "twin": _twins(graph, "NFKC"),
    }


def by_documents(graph: TokenGraph, documents: NDArray[np.int64]) -> Findings:
    """The tokens that at most one document uses, unless a common token is merged from them."""
    parts = {id: graph.needs(id) for id in graph.learned}
    rare = rare_tokens(graph, graph.learned, parts, documents, least=2)
    unused = {id for id in rare if not documents[id]}
    return {"one document": rare - unused, "never used": unused}


def by_lines(graph: TokenGraph, lines: LineCounts) -> Findings:
    """The tokens that occur almost only in repeated lines, or in addresses and keys."""
    left, learned = lines.uses_without_copies, set(graph.learned)
    is_copied = (left > 0) & (left <= _MOST_USES_LEFT) & (lines.uses >= MANY_COPIES * left)
    in_addresses = (lines.uses > 0) & (lines.uses_in_addresses >= 0.9 * lines.uses)
    parts = learned.intersection(np.flatnonzero(in_addresses).tolist())
    return {
        "boilerplate": learned.intersection(np.flatnonzero(is_copied).tolist()),
        "address or key": {
            id for id in parts if len(graph.meanings[id]) >= _SHORTEST_PART_OF_ADDRESS
        },
    }


def _twins(graph: TokenGraph, form: str) -> set[int]:
    """The tokens that this normal form would turn into another token."""
    tokens = {}
    for id, token in graph.tokens.items():
        text = graph.meanings[id].decode(errors="replace")
        if id not in graph.file.given_ids and not {"\0", "\ufffd"} & set(text):
            tokens[token.replace(graph.body(id), "\0", 1), text] = id
    joined = "\0".join(text for _, text in tokens)
    normals = Pipeline({"type": form}, None).normalize(joined).split("\0")
    return {
        id
        for ((affixes, text), id), normal in zip(tokens.items(), normals, strict=False)
        if normal != text and (affixes, normal) in tokens
    }


def ranked(
    findings: Findings, tokens: Mapping[int, TokenFacts], lines: LineCounts
) -> list[Suspect]:
    """The suspects, worst first. Tokens with the same first reason and example rank together."""
    entries: dict[tuple[int, str | None], list[Suspect]] = defaultdict(list)
    for id in sorted(set[int]().union(*findings.values())):
        reasons = [reason for reason in _REASONS if id in findings.get(reason, ())]
        example = lines.examples[id].excerpt if id in lines.examples else None
        entries[_REASONS.index(reasons[0]), example].append(Suspect(tokens[id], reasons, example))

    def weight(suspect: Suspect) -> int:
        return max(suspect.facts.uses, 1) * len(suspect.facts.text.encode())

    def place(key: tuple[int, str | None]) -> tuple[int, int]:
        return max(key[0], _FROM_THE_CORPUS - 1), -sum(map(weight, entries[key]))

    order = sorted(entries, key=place)
    return [one for key in order for one in sorted(entries[key], key=weight, reverse=True)]


def remedies(
    graph: TokenGraph,
    findings: Findings,
    tokens: Mapping[int, TokenFacts],
    options: Mapping[str, Any],
    has_documents: bool,
) -> dict[str, Any]:
    """The config keys that would remove the suspects. Values in `options` are built upon."""
    found = {reason for reason, ids in findings.items() if ids}
    config: dict[str, Any] = {}
    if "boilerplate" in found:
        config["deduplicate_lines"] = True
    if has_documents and found & {"boilerplate", "one document", "never used"}:
        config["min_documents"] = max(_MIN_DOCUMENTS, options.get("min_documents", 0))
    if "very long" in found:
        config["max_token_length"] = _LONGEST
    if "twin" in found and "extend" not in options and _twins(graph, "NFC"):
        config["normalizer"] = _normalizer_with("NFC", graph)
    if "address or key" in found:
        config["forbidden_tokens"] = _forbidding(graph, findings["address or key"], tokens)
    if "compat" in options:  # `compat` refuses the keys that the trainers of `tokenizers` lack.
        lacking = ["min_documents", "forbidden_tokens"]
        if graph.file.format != "BPE":
            lacking.append("max_token_length")
        config = {key: value for key, value in config.items() if key not in lacking}
    return config


def _forbidding(graph: TokenGraph, ids: set[int], tokens: Mapping[int, TokenFacts]) -> list[Any]:
    """The entries of `forbidden_tokens` that remove these tokens.

    Forbidding "aith" would also remove " faith", so such a token gets a pattern that matches only
    the whole token.
    """
    others = "\0".join(t.text for t in tokens.values() if t.uses and t.id not in ids)
    texts, patterns = set(), set()
    for text in (graph.meanings[id].decode(errors="replace") for id in ids):
        if text.strip() in others or "\ufffd" in text:
            patterns.add(r"\A" + _SPECIAL.sub(r"\\\g<0>", text) + r"\z")
        else:
            texts.add(text.strip())
    return [*sorted(texts), *({"pattern": pattern} for pattern in sorted(patterns))]


def lossy_remedies(
    graph: TokenGraph, findings: Findings, options: Mapping[str, Any]
) -> dict[str, Any]:
    """NFKC as a remedy, if only it removes all twins. It rewrites text, such as ² to 2."""
    if "extend" in options:  # An extension keeps its base's normalizer.
        return {}
    is_needed = findings["twin"] and findings["twin"] - _twins(graph, "NFC")
    return {"normalizer": _normalizer_with("NFKC", graph)} if is_needed else {}


def _normalizer_with(form: str, graph: TokenGraph) -> list[Any]:
    return [{"type": form}, *flatten(graph.file.document.get("normalizer"))]
