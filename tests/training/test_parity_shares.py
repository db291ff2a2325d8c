"""What training says of the merges that each group took, and what its advice does."""

import json
import re
import warnings

import pytest

import isotok
from isotok.evaluate import evaluate
from tests.helpers import corpora
from tests.helpers.command_line import call

LANGUAGES = ("en", "de", "ru", "el")
CORPUS = [{"data": corpora.documents(400, 1, (name,)), "name": name} for name in LANGUAGES]
KEYS = {"corpus": CORPUS, "vocab_size": 1400}
UNREACHABLE = {"ratios": {"en": 10}}


def train(folder, parity, **keys):
    with warnings.catch_warnings(action="error", category=isotok.IsotokWarning):
        tokenizer = isotok.train(**KEYS | keys, parity=parity, output=folder)
    return tokenizer, json.loads((folder / "run.json").read_text()).get("parity_merges")


def test_a_group_that_starves_the_rest_is_named_and_the_remedy_helps(tmp_path):
    with pytest.warns(isotok.IsotokWarning, match="'en' took") as caught:
        starved = isotok.train(**KEYS, parity=UNREACHABLE)
    share = float(re.search(r"say to (0\.\d+)", str(caught[0].message))[1])
    capped, merges = train(tmp_path, UNREACHABLE | {"max_share": share})
    assert sum(merges.values()) == len(capped.document["model"]["merges"])
    assert merges["en"] == pytest.approx(share * sum(merges.values()), abs=1)
    found = evaluate({"before": starved, "after": capped}, CORPUS, baseline="before").tokenizers[1]
    assert all(found.groups[name].change < -0.1 for name in LANGUAGES[1:])


def test_the_favoured_groups_gain_when_parity_comes_late(tmp_path):
    late, merges = train(tmp_path, {"after": 950, "ratios": {"ru": 10, "el": 10}, "max_share": 0.5})
    assert merges["en"] == merges["de"] == 0
    both = {"plain": isotok.train(**KEYS), "late": late}
    found = evaluate(both, CORPUS, baseline="plain").tokenizers[1]
    assert found.groups["ru"].change < 0 and found.groups["el"].change < 0


def test_the_cap_depends_on_neither_table_shards_nor_other_sizes(tmp_path):
    parity = UNREACHABLE | {"max_share": 0.3}
    wanted, _ = train(tmp_path / "one", parity, vocab_size=500)
    train(tmp_path / "two", parity, vocab_size=[500, 600], run={"learn_shards": 3})
    assert isotok.Tokenizer.load(tmp_path / "two/500").files == wanted.files


def test_merges_are_listed_and_an_impossible_cap_is_refused(tmp_path):
    path = corpora.write_jsonl(tmp_path / "docs.jsonl", corpora.records(40))
    arguments = ("train", "--corpus", path, "--vocab-size=400", "--set=corpus.group_by=lang")
    arguments += ("-o", tmp_path / "out")
    refusal = call(*arguments, "--set=parity.max_share=0.01", expect=2).err
    share = re.search(r"say to (0\.\d+)", refusal)[1]
    assert "Merges by group: " in call(*arguments, f"--set=parity.max_share={share}").err
