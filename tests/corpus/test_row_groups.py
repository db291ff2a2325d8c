"""A Parquet file is decoded a little at a time, however well its encoding has packed the text."""

from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from isotok.corpus import arrow_columns
from tests.counting.runs import in_order, rows


@pytest.mark.parametrize("kind", ["string", "dictionary", "list"])
def test_repeated_long_texts_come_in_small_batches(tmp_path, monkeypatch, kind):
    texts = [f"word{number % 4} " * 10_000 for number in range(200)]
    column = pa.array([[text] for text in texts] if kind == "list" else texts)
    column = column.dictionary_encode() if kind == "dictionary" else column
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet", compression="none")
    decoded, batches = [], arrow_columns.Columns.batches

    def spy(columns, table, numbers):
        decoded.append(len(table))
        return batches(columns, table, numbers)

    monkeypatch.setattr(arrow_columns.Columns, "batches", spy)
    expected = Counter({b"word%d" % number: 500_000 for number in range(4)})
    assert rows(tmp_path / "a.parquet") == in_order(expected)
    assert sum(decoded) == 200
    assert 8 < max(decoded) < 32
