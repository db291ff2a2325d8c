"""`eval` and `prune` on mixtures, against sums over one document at a time."""

import json
from collections import Counter
from fractions import Fraction

import pytest

import isotok
from isotok.evaluate import evaluate
from tests.dataset.mixing import as_config
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.peer_tokenizers import theirs_of
from tests.helpers.trained import folder_of, train, trained
from tests.reference import evaluation, mixture, pruning

pytestmark = pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")

MIXTURES = [
    ([{"weight": 3}, {"weight": {"en": 0, "ru": 0.25}}], None),
    ([{"share": 0.9}, {"balance": {"max_repeats": 2}}], None),
    ([{}, {}], {"temperature": 3}),
]


def sources_with(options):
    def documents(seed):
        counts = {"en": 12, "ru": 3 + seed}
        return [(g, text) for g, n in counts.items() for text in corpora.documents(n, seed, (g,))]

    return [{"documents": documents(seed), **keys} for seed, keys in enumerate(options)]


def weighted_texts(sources, balance):
    weights = mixture.weights(sources, balance)
    return [(weights[n, g], text) for n, one in enumerate(sources) for g, text in one["documents"]]


def weighted_uses(loader, texts):
    uses = Counter()
    for weight, text in texts:
        for id in evaluation.encode(loader, text):
            uses[id] += weight
    return uses


@pytest.mark.parametrize(("options", "balance"), MIXTURES)
def test_totals_and_uses_are_weighted_and_rows_are_not(options, balance):
    tokenizer, sources = trained("gpt2"), sources_with(options)
    config = {"corpus": as_config(sources), "balance": balance}
    (found,) = evaluate(tokenizer, config=config).tokenizers
    texts = weighted_texts(sources, balance)
    uses = weighted_uses(theirs_of(tokenizer), texts)
    size = sum(weight * len(text.encode()) for weight, text in texts)
    assert (found.total.tokens, found.total.bytes) == (round(uses.total()), round(size))
    assert found.total.bytes_per_token == float(Fraction(size, uses.total()))
    assert found.vocabulary.compression_by_size[-1].bytes_per_token == found.total.bytes_per_token
    assert all(entry.uses == -(-uses[entry.id] // 1) for entry in found.entries)
    assert (
        found.groups == evaluate(tokenizer, as_config(sources_with([{}, {}]))).tokenizers[0].groups
    )


@pytest.mark.parametrize(("options", "balance"), MIXTURES)
def test_pruning_equals_the_reference(options, balance):
    base = train("gpt2", vocab_size=420, corpus=corpora.documents(60, 3, ("en", "ru")))
    sources = sources_with(options)
    counts = weighted_uses(theirs_of(base), weighted_texts(sources, balance))
    uses = {base.get_token(id): counts[id] for id in range(len(base))}
    pruned = isotok.prune(base, to=340, config={"corpus": as_config(sources), "balance": balance})
    expected = pruning.prune_bpe(base.document["model"], uses, {"<|endoftext|>"}, 340)
    assert set(pruned.vocab) == expected


@pytest.mark.parametrize("preset", ["gpt2", "llama3", "t5"])
def test_a_counts_file_prunes_as_its_text_does(preset, tmp_path):
    base, counts = trained(preset), tmp_path / "counts.parquet"
    text = corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(60))
    call("count", "--corpus", text, "--set=corpus.group_by=lang", "--preset", preset, "-o", counts)
    size, weight = len(base) - 300, {"weight": {"en": 0.5, "ru": 7}}
    from_text = isotok.prune(base, to=size, data={"path": text, "group_by": "lang", **weight})
    assert isotok.prune(base, to=size, data={"path": counts, **weight}).files == from_text.files
    with pytest.raises(isotok.InputError, match="another pipeline"):
        isotok.prune(trained("deepseek-v3"), to=size, data=counts)


def test_counts_for_a_base_that_does_not_split_come_with_a_warning(tmp_path):
    base, counts = trained("llama2"), tmp_path / "counts.parquet"
    text = corpora.write_jsonl(tmp_path / "a.jsonl", corpora.records(60))
    call("count", "--corpus", text, "--preset=llama2", "-o", counts)
    with pytest.warns(isotok.IsotokWarning, match="only approximates"):
        assert len(isotok.prune(base, to=len(base) - 300, data=counts)) == len(base) - 300


def test_with_a_config_eval_reads_the_held_out_documents_and_prune_the_rest(tmp_path):
    sources = sources_with([{}, {}])
    keys = {"corpus": as_config(sources, tmp_path), "holdout": 0.3, "vocab_size": 500}
    config, base = tmp_path / "config.yaml", tmp_path / "base"
    config.write_text(json.dumps(keys, default=str))
    call("train", config, "-o", base)
    kept, held_out = mixture.select(sources, holdout=0.3)
    report = json.loads(call("eval", base, "--config", config, "--json").out)
    assert report["tokenizers"][0]["total"]["bytes"] == mixture.size_of(held_out)
    call("prune", base, "--to=400", "--config", config, "-o", tmp_path / "small")
    expected = isotok.prune(base, to=400, data=as_config(kept))
    assert isotok.Tokenizer.load(tmp_path / "small").vocab == expected.vocab
    assert "--data PATH, or --config" in call("eval", base, expect=2).err


def test_holdout_with_data_leaves_prune_the_rest_and_eval_the_whole(tmp_path):
    base, records = folder_of("gpt2", tmp_path), corpora.records(40)
    data = corpora.write_jsonl(tmp_path / "a.jsonl", records)
    config = tmp_path / "config.yaml"
    config.write_text("corpus: a.jsonl\nholdout: 0.2")
    call("prune", base, "--to=400", "--data", data, "--set=holdout=0.2", "-o", tmp_path / "small")
    expected = isotok.prune(base, to=400, config=config)
    assert isotok.Tokenizer.load(tmp_path / "small").vocab == expected.vocab

    def documents(*options):
        said = call("eval", base, "--config", config, "--json", *options).out
        return json.loads(said)["tokenizers"][0]["total"]["documents"]

    assert documents() == documents("--data", data, "--set=holdout=0.2") < 20
    assert documents("--data", data) == 40
    assert evaluate(base, data, config=config).tokenizers[0].total.documents == 40
