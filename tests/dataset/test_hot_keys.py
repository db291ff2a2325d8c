"""A text with very many copies must not send them all to one task."""

import json

import pytest

from isotok.dataset.dedup import documents, entries, lines
from tests.dataset.mixing import as_config, count
from tests.reference import mixture as reference

pytestmark = pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")

FOOTER = "All rights are reserved."
COPIES = 3000


@pytest.fixture
def loaded(monkeypatch):
    """The number of entries that each reduce task has loaded."""
    sizes = []

    def load(entry_range):
        found = entries.load_entries(entry_range)
        sizes.append(len(found[0]))
        return found

    for module in (documents, lines):
        monkeypatch.setattr(module, "load_entries", load)
    monkeypatch.setattr(entries, "_SETTLED_AT_ONCE", 500)
    return sizes


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        ({}, {"deduplicate": True}),
        ({"max_bytes": 150}, {"deduplicate": True}),
        ({"max_bytes": COPIES * len(FOOTER) - 1}, {}),
        ({"max_bytes": COPIES * len(FOOTER) + 100}, {}),
    ],
)
def test_copies_of_a_document(tmp_path, loaded, source, keys):
    texts = [FOOTER] * COPIES + [f"w{n}" for n in range(90)]
    sources = [{"documents": [("cab"[n % 3], text) for n, text in enumerate(texts)]} | source]
    counted = count(as_config(sources, tmp_path), run={"shard_size": 20_000}, **keys)
    selected, _ = reference.select(sources, **keys)
    assert counted.words == reference.word_counts(selected)
    kept = [group for group, _ in selected[0]["documents"]]
    assert all(row["documents"] == kept.count(row["group"]) for row in counted.record["groups"])
    assert 0 < max(loaded) < COPIES // 20


def test_copies_of_a_line(tmp_path, loaded):
    records = (json.dumps({"text": f"w{n}\n{FOOTER}\n"}) for n in range(COPIES))
    (tmp_path / "a.jsonl").write_text("\n".join(records))
    run = {"shard_size": 20_000}
    counted = count([{"path": str(tmp_path / "a.jsonl")}], run=run, deduplicate_lines=True)
    texts = [FOOTER, *(f"w{n}" for n in range(COPIES))]
    selected, _ = reference.select([{"documents": [("", text) for text in texts]}])
    assert counted.words == reference.word_counts(selected)
    assert 0 < max(loaded) < COPIES // 20
