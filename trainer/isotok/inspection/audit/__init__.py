"""`isotok audit`: which tokens are junk, and the config that would keep them out."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from isotok import counting
from isotok.common.strings import Strings
from isotok.dataset import DataConfig, open_dataset
from isotok.dataset.vocabulary_memory import reserve_vocabulary
from isotok.evaluate.document_counts import count_documents, require_documents
from isotok.inspection.audit import suspects
from isotok.inspection.audit.lines import LINES, LineQuery, count_lines
from isotok.inspection.audit.report import Audit, TokenFacts
from isotok.progress import Progress, warn
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.token_graph import TokenGraph
from isotok.training.numbering import NEW_IDS

_FEWEST_DOCUMENTS = 10


def run_audit(
    tokenizer: Tokenizer, config: DataConfig, options: Mapping[str, Any], progress: Progress
) -> Audit:
    """Find the suspect tokens by encoding a corpus.

    `options` come from the tokenizer's manifest. The suggested config builds on them.
    """
    config = reserve_vocabulary(config, "audit", len(tokenizer))
    graph, corpus = TokenGraph.of(tokenizer.parsed), config.plan(progress)
    texts = [graph.meanings.get(id, b"") for id in range(graph.file.size)]
    require_documents(corpus, "Give the text itself with --data PATH.")
    with open_dataset(config, LINES, progress, corpus) as selected:
        dataset = selected.rereadable()
        counts = counting.count(dataset)
        ignored = {group for group, factor in counts.mixture.factors.items() if not factor}
        total = sum(part.documents for part in counts.mixture.parts.values() if part.factor)
        documents = count_documents(tokenizer, dataset, "Counting documents", ignored)
        findings = suspects.by_text(graph)
        if total >= _FEWEST_DOCUMENTS:
            findings |= suspects.by_documents(graph, documents.by_token)
        else:
            warn(
                f"With fewer than {_FEWEST_DOCUMENTS} documents, no token is judged by how many "
                "use it. For plain text, give --set corpus.unit=paragraph."
            )
        wanted = np.zeros(graph.file.size, np.bool_)
        wanted[list(set[int]().union(*findings.values()))] = True
        lines = count_lines(
            LineQuery(tokenizer, Strings.of(texts), wanted), counts, dataset, ignored
        )
    for reason, ids in suspects.by_lines(graph, lines).items():
        findings.setdefault(reason, set()).update(ids)
    if NEW_IDS in tokenizer.files:  # No config can take a token out of the base of an extension.
        new = set(map(int, json.loads(tokenizer.files[NEW_IDS])["old_ids"]))
        findings = {reason: ids & new for reason, ids in findings.items()}

    tokens = {}
    for id, uses in documents.usage.of_tokens(graph.tokens).items():
        text = texts[id].decode(errors="backslashreplace")
        spread = int(documents.by_token[id]), int(lines.distinct[id])
        tokens[id] = TokenFacts(id, graph.tokens[id], text, uses, *spread)
    ranked = suspects.ranked(findings, tokens, lines)
    remedies = suspects.remedies(graph, findings, tokens, options, total >= _FEWEST_DOCUMENTS)
    lossy = suspects.lossy_remedies(graph, findings, options)
    return Audit(total, lines.total, ranked, remedies, lossy, list(tokens.values()))
