"""What counting tells the user about a config."""

import pytest

from isotok import ConfigError
from tests import corpora
from tests.command_line import call
from tests.counting.runs import counted


@pytest.fixture
def data(tmp_path):
    return corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(40))


@pytest.mark.parametrize(
    ("setting", "warning"),
    [
        ("corpus.unit=line", "`unit` is for plain text"),
        ("corpus.delimiter=;", "`delimiter` is for CSV"),
        ("corpus.quoting=false", "`quoting` is for CSV"),
        ("balance.temperature=3", "`balance` has nothing to even out"),
    ],
)
def test_an_option_without_effect_gets_a_warning(setting, warning, data, tmp_path):
    command = ("count", "--corpus", data, "-o", tmp_path / "counts.parquet")
    assert warning not in call(*command).err
    assert warning in call(*command, "--set", setting).err


@pytest.mark.parametrize("is_mixed", [False, True])
def test_saved_counts_come_with_what_to_change(is_mixed, data, tmp_path):
    source = {"path": data, "weight": 1 + is_mixed}
    with (
        counted([source], deduplicate=is_mixed, output=tmp_path / "out") as counts,
        pytest.raises(ConfigError, match="give that as the corpus") as refusal,
    ):
        counts.table(lambda words, word_bytes: 1 << 60)
    for advice in ("Remove `deduplicate`", "holds no weights"):
        assert (advice in str(refusal.value)) == is_mixed


def test_the_record_has_the_sizes_of_both_files_and_text(data):
    with counted(data) as counts:
        (entry,) = counts.record()["inputs"]
    assert entry["stored_bytes"] == data.stat().st_size
    assert entry["bytes"] == sum(len(row["text"].encode()) for row in corpora.records(40))
