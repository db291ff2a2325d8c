"""`isotok prune`."""

import hashlib
import json
from functools import cache

import pytest
import tokenizers

import isotok
from isotok.evaluate import evaluate
from tests.helpers import corpora, peer_tokenizers, tokenizers_1
from tests.helpers.command_line import call, spawn
from tests.helpers.peer_tokenizers import theirs_of
from tests.helpers.trained import train, trained
from tests.reference import evaluation, pruning

TEXTS = corpora.documents(150, seed=7, languages=("en", "ru", "zh", "code", "de", "hi"))
LOCAL = {"executor": "local"}
PRESETS = ["gpt2", "llama3", "deepseek-v3", "llama2", "t5", "bert"]
OTHERS = [n for n in peer_tokenizers.NAMES if n != "wordlevel"]
GOLDEN = {"gpt2": "b34d905b6f9ea9bb", "llama2": "fc4ac3dddec925c6", "t5": "510ebb068f8bb994"}

pytestmark = pytest.mark.filterwarnings("ignore:The data uses only")


def prune(base, size, data=None, **options):
    return isotok.prune(base, to=size, data=data or iter(TEXTS), **{"run": LOCAL} | options)


@cache
def before_and_after(name):
    base = trained(name) if name in PRESETS else peer_tokenizers.pair(name)[0]
    return base, prune(base, len(base) - 300)


def digest(tokenizer):
    return hashlib.sha256(tokenizer.files["id_map.json"]).hexdigest()[:16]


@pytest.mark.parametrize(
    ("preset", "size", "kept", "options"),
    [
        ("gpt2", 520, 380, {}),
        ("llama2", 560, 370, {}),
        ("t5", 420, 290, {"max_token_length": 7}),
        ("bert-cased", 480, 340, {}),
    ],
)
def test_equals_the_reference(preset, size, kept, options):
    base = train(preset, vocab_size=size, corpus=corpora.documents(60, 3, ("en", "ru")), **options)
    counts, document = evaluation.uses(theirs_of(base), TEXTS), base.document
    uses = {base.get_token(id): counts[id] for id in range(size)}
    fixed = {token for token in uses if len(token) > 2 and token[0] + token[-1] in ("<>", "[]")}
    naive = getattr(pruning, f"prune_{document['model']['type'].lower()}")
    assert set(prune(base, kept).vocab) == naive(document["model"], uses, fixed, kept)


@pytest.mark.parametrize("name", PRESETS + OTHERS)
def test_the_result_is_a_whole_tokenizer(name):
    base, pruned = before_and_after(name)
    assert sorted(pruned.vocab.values()) == list(range(len(base) - 300))
    assert theirs_of(pruned).get_vocab() == pruned.vocab
    assert pruned.roles == base.roles
    peer_tokenizers.assert_same_ids(pruned, theirs_of(pruned), peer_tokenizers.AWKWARD + TEXTS[:9])
    before, after = evaluate({"a": base, "b": pruned}, iter(TEXTS[:30]), run=LOCAL).tokenizers
    assert after.vocabulary.unreachable == 0
    assert after.total.round_trip == before.total.round_trip


@pytest.mark.parametrize("name", PRESETS + OTHERS)
def test_a_text_whose_tokens_all_stay_keeps_them(name):
    base, pruned = before_and_after(name)
    id_map = json.loads(pruned.files["id_map.json"])
    assert [base.get_token(old) for old in id_map["new_to_old"]] == sorted(
        pruned.vocab, key=pruned.get_id
    )
    assert id_map["old_to_new"] == [pruned.get_id(base.get_token(id)) for id in range(len(base))]
    words = sorted({word for text in TEXTS[:12] for word in text.split()})
    old, new = (theirs_of(one).encode_batch(words) for one in (base, pruned))
    mapped = [[id_map["old_to_new"][id] for id in encoding.ids] for encoding in old]
    pairs = [(ids, now.ids) for ids, now in zip(mapped, new, strict=True) if None not in ids]
    assert len(pairs) > 50
    assert [ids for ids, _ in pairs] == [ids for _, ids in pairs]


@pytest.mark.parametrize("preset", ["gpt2", "t5"])
def test_it_serves_the_data_better_than_a_smaller_training(preset):
    english = corpora.documents(80, seed=8, languages=("en",))
    size = len(trained(preset)) - 400
    pruned = prune(trained(preset), size, iter(english[:60]))
    smaller = train(preset, vocab_size=size)
    unseen = "".join(english[60:])
    assert pruned.count_tokens(unseen) < 0.95 * smaller.count_tokens(unseen)


@pytest.mark.parametrize("name", GOLDEN)
def test_the_bytes_are_the_same_however_it_runs(name, tmp_path):
    base, pruned = before_and_after(name)
    assert digest(pruned) == GOLDEN[name]
    for number in range(3):
        corpora.write_jsonl(tmp_path / f"data/{number}.jsonl", TEXTS[number::3][::-1])
    run = LOCAL | {"workers": 5, "shard_size": 2000}
    assert prune(base, len(pruned), tmp_path / "data", run=run).files == pruned.files


def test_the_command_writes_the_same_in_another_process(tmp_path):
    base, pruned = before_and_after("t5")
    base.save(tmp_path / "base")
    corpora.write_jsonl(tmp_path / "docs.jsonl", TEXTS)
    arguments = ("base", "--to", len(pruned), "--data", "docs.jsonl", "-o", "small")
    spawn("prune", *arguments, env={"PYTHONHASHSEED": "7"}, cwd=tmp_path)
    assert {path.name: path.read_bytes() for path in (tmp_path / "small").iterdir()} == pruned.files


@pytest.mark.cluster
def test_ray_gives_the_same_bytes(shared_ray, tmp_path):
    path = corpora.write_jsonl(tmp_path / "docs.jsonl", TEXTS)
    for base, pruned in map(before_and_after, GOLDEN):
        run = {"executor": "ray", "shard_size": 9000}
        assert prune(base, len(pruned), path, run=run).files == pruned.files


@pytest.mark.runtimes
def test_tokenizers_1_gives_the_same_ids(tmp_path):
    results = {tmp_path / name: before_and_after(name)[1] for name in PRESETS}
    for folder, pruned in results.items():
        pruned.save(folder)
    found = tokenizers_1.encode([folder / "tokenizer.json" for folder in results], TEXTS[:20])
    assert found == [[list(p.encode(text).ids) for text in TEXTS[:20]] for p in results.values()]


def test_unreachable_tokens_all_go():
    vocab = {token: id for id, token in enumerate(["a", "b", "c", "ab", "bc", "abc", "cc"])}
    loader = tokenizers.Tokenizer(
        tokenizers.models.BPE(vocab, [("a", "b"), ("b", "c"), ("a", "bc")])
    )
    loader.add_special_tokens(["<pad>"])
    loader.enable_padding(pad_id=7, pad_token="<pad>")
    with pytest.raises(isotok.ConfigError, match="Prune to 6 or fewer"):
        prune(peer_tokenizers.ours_of(loader), 7, iter(["abc"]))
    pruned = prune(peer_tokenizers.ours_of(loader), 6, iter(["abc"]))
    assert pruned.document["model"]["merges"] == [["a", "b"], ["b", "c"]]
    assert [e.ids for e in theirs_of(pruned).encode_batch(["abc", "<pad>"])] == [[3, 2], [5, 5]]


def test_byte_fallback_needs_only_ascii_and_the_space_mark():
    base = trained("llama2")
    alphabet = sum(len(token) == 1 and token.isascii() for token in base.vocab) + 1
    pruned = prune(base, 3 + 256 + alphabet)
    assert pruned.decode(pruned.encode("да, 中 文").ids) == "да, 中 文"


def test_too_little_data_gets_a_warning():
    with pytest.warns(isotok.IsotokWarning, match="uses only 1 tokens"):
        prune(trained("gpt2"), 600, iter(["a"]))


def test_exports_of_the_base_are_left_behind():
    pruned = prune(train("gpt2", export=["tiktoken"], chat_template="{{ messages }}"), 900)
    assert list(pruned.files) == [
        "chat_template.jinja",
        "id_map.json",
        "manifest.json",
        "tokenizer.json",
        "tokenizer_config.json",
    ]


@pytest.mark.parametrize(
    ("preset", "size", "output", "complaint"),
    [
        ("gpt2", 256, "new", "the minimum is 257"),
        ("gpt2", 1201, "new", "there are only 1200"),
        ("gpt2", 900, "./base/", "would be lost"),
        ("gpt2", 900, "docs.jsonl", "is a file"),
    ],
)
def test_mistakes_are_named(preset, size, output, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained(preset).save("base")
    corpora.write_jsonl("docs.jsonl", TEXTS)
    outcome = call("prune", "base", "--to", size, "--data", "docs.jsonl", "-o", output, expect=2)
    assert complaint in outcome.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["base", "docs.jsonl"]


def test_a_piece_that_alone_holds_a_character_stays():
    pieces = [("<unk>", 0.0), ("a", -2.0), ("aa", -1.0), ("ax", -9.0)]
    base = peer_tokenizers.ours_of(tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0)))
    assert list(prune(base, 3, iter(["aa"])).vocab) == ["<unk>", "a", "ax"]


def test_a_wordpiece_token_that_characters_cannot_spell_stays():
    vocab = {token: id for id, token in enumerate(["[UNK]", "a", "##a", "aa", "ax", "##xa"])}
    base = peer_tokenizers.ours_of(tokenizers.Tokenizer(tokenizers.models.WordPiece(vocab)))
    assert list(prune(base, 5, iter(["aa"])).vocab) == ["[UNK]", "a", "##a", "ax", "##xa"]


def test_whole_words_are_refused():
    with pytest.raises(isotok.ConfigError, match="WordLevel cannot be pruned"):
        prune(peer_tokenizers.pair("wordlevel")[0], 100)


@pytest.mark.parametrize("preset", ["llama3", "t5", "bert"])
def test_required_tokens_stay_through_edits_and_prunings(preset):
    texts, words = corpora.documents(60, languages=["en"]), ["zqxjk", "qqzzv"]
    tokenizer = isotok.train(corpus=texts, preset=preset, vocab_size=700, required_tokens=words)
    tokenizer = isotok.edit(tokenizer, tokenizer_config={"padding_side": "left"})
    with pytest.raises(isotok.ConfigError, match="that required_tokens needs") as refusal:
        isotok.prune(tokenizer, to=1, data=texts)
    for size in (600, int(str(refusal.value).split("minimum is ")[1].split(",")[0])):
        tokenizer = isotok.prune(tokenizer, to=size, data=texts)
        assert len(tokenizer) == size
        assert [len(tokenizer.encode(word, add_special_tokens=False)) for word in words] == [1, 1]
