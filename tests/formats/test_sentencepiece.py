"""A `.model` file gives the ids that SentencePiece gives."""

import json
import random
import sys
import unicodedata

import pytest
import sentencepiece
from transformers import AutoTokenizer

import isotok
from isotok.cli import main
from isotok.formats import exports
from isotok.formats.sentencepiece import proto
from isotok.inspection.verify.differences import is_tie
from tests.helpers import corpora
from tests.helpers import peer_tokenizers as peers
from tests.helpers.sentencepiece_models import LLAMA, TEXTS, model_bytes, write_model

pytestmark = pytest.mark.filterwarnings("ignore:SentencePiece and llama.cpp round")

IDENTITY = {"normalization_rule_name": "identity"}
SYMBOLS = {"user_defined_symbols": "<sep>,<SEP>,foo,\t,▁▁,1"}
OPTIONS = {
    "defaults": {},
    "llama": LLAMA,
    "gemma": LLAMA | SYMBOLS | {"add_dummy_prefix": False},
    "symbols": LLAMA | SYMBOLS,
    "normalized symbols": SYMBOLS,
    "spaces kept": {"remove_extra_whitespaces": False},
    "no prefix": IDENTITY | {"add_dummy_prefix": False, "character_coverage": 0.98},
    "suffix": IDENTITY | {"treat_whitespace_as_suffix": True, "byte_fallback": True},
    "across words": IDENTITY | {"split_by_whitespace": False, "split_by_unicode_script": False},
    "roles": IDENTITY | {"unk_id": 3, "bos_id": -1, "pad_id": 0, "control_symbols": "<c1>,<c2>"},
}
LOCAL = {"executor": "local"}


def assert_same_ids(ours, theirs, texts=TEXTS):
    for text, result in zip(texts, ours.encode_batch(texts), strict=True):
        expected = tuple(theirs.encode(text))
        assert result.ids == expected or is_tie(result.ids, expected, ours), text


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize("name", OPTIONS)
def test_ids_here_in_tokenizers_and_exported_again(name, model_type, tmp_path):
    theirs = write_model(tmp_path / "m.model", **OPTIONS[name] | {"model_type": model_type})
    ours = isotok.Tokenizer.load(tmp_path / "m.model")
    assert ours.vocab == {theirs.id_to_piece(id): id for id in range(len(theirs))}
    for role in ("unk", "bos", "eos", "pad"):
        assert ours.vocab.get(ours.roles.get(role), -1) == getattr(theirs, f"{role}_id")()
    assert_same_ids(ours, theirs)
    peers.assert_same_ids(ours, peers.theirs_of(ours), TEXTS)
    ids = theirs.encode("to be or  not to be")
    assert ours.decode(ids) == theirs.decode(ids)
    (exported,) = exports.render("sentencepiece", ours.parsed).values()
    assert_same_ids(ours, sentencepiece.SentencePieceProcessor(model_proto=exported))


@pytest.mark.runtimes
@pytest.mark.parametrize("rule", ["nmt_nfkc", "nmt_nfkc_cf", "nfkc"])
def test_every_character_and_its_decomposition_is_normalized_alike(rule, tmp_path):
    theirs = write_model(tmp_path / "m.model", normalization_rule_name=rule, **SYMBOLS)
    assert_same_ids(isotok.Tokenizer.load(tmp_path / "m.model"), theirs)
    assigned = [c for c in map(chr, range(1, sys.maxunicode)) if unicodedata.name(c, "")]
    forms = {unicodedata.normalize(form, c) for c in assigned for form in ("NFD", "NFKD")}
    text = " ".join([*assigned, *sorted(forms.difference(assigned))])
    ours = isotok.Tokenizer.load(tmp_path / "m.model").pipeline.normalize(text)
    assert ours.split("▁") == theirs.normalize(text).split("▁")


def rule_file(folder, rules):
    rows = ("\t".join(" ".join(f"{ord(c):X}" for c in side) for side in r) for r in rules.items())
    (folder / "rules.tsv").write_text("\n".join(rows) + "\n")
    return str(folder / "rules.tsv")


def test_rules_of_one_s_own(tmp_path):
    rules = rule_file(tmp_path, {"th": "þ", "``": '"', "Z": "z", "ß": "ss"})
    theirs = write_model(tmp_path / "m.model", normalization_rule_tsv=rules)
    assert_same_ids(isotok.Tokenizer.load(tmp_path / "m.model"), theirs, [*TEXTS, "```Z\u0301th"])


def test_equal_scores_as_llama_gives_runs_of_spaces(tmp_path):
    fields = list(proto.fields_of(model_bytes(**LLAMA)))
    for place, (number, raw) in enumerate(fields):
        piece = dict(proto.fields_of(raw))
        if number == proto.PIECE and piece[proto.TEXT].startswith("▁▁".encode()):
            fields[place] = number, proto.message(piece | {proto.SCORE: -1e9})
    (tmp_path / "m.model").write_bytes(b"".join(proto.field(*field) for field in fields))
    theirs = sentencepiece.SentencePieceProcessor(str(tmp_path / "m.model"))
    texts = [*TEXTS, *(f"a{' ' * size}the" for size in range(40))]
    assert_same_ids(isotok.Tokenizer.load(tmp_path / "m.model"), theirs, texts)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"model_type": "char"}, "model_type is char"),
        ({"model_type": "word"}, "model_type is word"),
        ({"user_defined_symbols": "a b"}, "'a b' in its user_defined_symbols"),
    ],
)
def test_what_cannot_be_expressed_is_named(options, named, tmp_path):
    write_model(tmp_path / "m.model", **IDENTITY, **options)
    with pytest.raises(isotok.InputError, match=named):
        isotok.Tokenizer.load(tmp_path / "m.model")


def with_appended(path, pieces):
    """Writes a BPE model with more pieces, all of score 0, and returns SentencePiece's encoder."""
    fields = [proto.field(*field) for field in proto.fields_of(model_bytes(**LLAMA))]
    more = [proto.field(proto.PIECE, proto.message({proto.TEXT: piece})) for piece in pieces]
    path.write_bytes(b"".join([*fields, *more]))
    return sentencepiece.SentencePieceProcessor(str(path))


def test_pieces_at_one_score_give_the_same_ids_or_are_refused(tmp_path):
    path, dice, loaded = tmp_path / "m.model", random.Random(0), 0
    theirs = with_appended(path, [*"ᚠᚢᚦ", "ᚢᚦ", "ᚠᚢ"])
    assert theirs.encode("ᚠᚢᚦ", out_type=str)[1:] == ["ᚠᚢ", "ᚦ"]
    with pytest.raises(isotok.InputError, match=r"leftmost.*tokenizer\.json cannot"):
        isotok.Tokenizer.load(path)
    theirs = with_appended(path, [*"ᚠᚢᚦᚨ", "ᚠᚢ", "ᚠᚢᚦ", "ᚠᚨ"])  # These never want one symbol.
    assert_same_ids(isotok.Tokenizer.load(path), theirs, ["ᚠᚢᚦᚠᚨᚠᚢ"])
    for _ in range(30):
        pieces = ["".join(dice.choices("ᚠᚢᚦᚨ", k=dice.randint(2, 3))) for _ in range(4)]
        theirs = with_appended(path, [*"ᚠᚢᚦᚨ", *dict.fromkeys(pieces)])
        try:
            ours = isotok.Tokenizer.load(path)
        except isotok.InputError as refusal:
            assert "leftmost" in str(refusal)
        else:
            assert_same_ids(ours, theirs, ["".join(dice.choices("ᚠᚢᚦᚨ", k=2000))])
            loaded += 1
    assert loaded >= 5


def test_denormalization_is_refused(tmp_path):
    rules = rule_file(tmp_path, {"a": "b"})
    write_model(tmp_path / "m.model", **IDENTITY, denormalization_rule_tsv=rules)
    with pytest.raises(isotok.InputError, match="denormalization rules"):
        isotok.Tokenizer.load(tmp_path / "m.model")


@pytest.mark.parametrize(
    ("name", "file", "config"),
    [
        ("sentencepiece.bpe.model", "config.json", {"model_type": "xlm-roberta"}),
        ("spiece.model", "config.json", {"model_type": "t5"}),
        ("spiece.model", "tokenizer_config.json", {"tokenizer_class": "XLMRobertaTokenizer"}),
    ],
)
def test_a_folder_whose_class_gives_other_ids_is_refused(name, file, config, tmp_path):
    plain = write_model(tmp_path / name)
    (tmp_path / file).write_text(json.dumps(config))
    with pytest.raises(isotok.InputError, match="save_pretrained"):
        isotok.Tokenizer.load(tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path)
    theirs.save_pretrained(tmp_path / "saved")
    ids = list(isotok.Tokenizer.load(tmp_path / "saved").encode("to be").ids)
    assert ids == theirs.encode("to be") != plain.encode("to be")


def test_overlapping_rules_are_named(tmp_path):
    rules = rule_file(tmp_path, {"ab": "x", "bc": "y"})
    write_model(tmp_path / "m.model", normalization_rule_tsv=rules)
    with pytest.raises(isotok.InputError, match="rule for 'ab' overlaps"):
        isotok.Tokenizer.load(tmp_path / "m.model")


def test_a_damaged_model_loads_or_is_refused(tmp_path):
    rules = rule_file(tmp_path, {"th": "þ", "Z": "z"})
    whole, dice = model_bytes(**LLAMA | {"normalization_rule_tsv": rules}), random.Random(0)
    path = tmp_path / "m.model"
    for _ in range(20):
        path.write_bytes(whole[: dice.randrange(12, len(whole))])
        with pytest.raises(isotok.InputError, match="damaged SentencePiece model"):
            isotok.Tokenizer.load(path)
        at = len(whole) - dice.randrange(1, dice.choice([1500, len(whole)]))
        path.write_bytes(whole[:at] + dice.randbytes(1) + whole[at + 1 :])
        assert main(["encode", str(path), "the Zoo"]) in (0, 2)


@pytest.mark.parametrize("name", ["llama", "defaults"])
def test_every_command_takes_one(name, tmp_path):
    path, data = tmp_path / "m.model", tmp_path / "data.jsonl"
    theirs = write_model(path, **OPTIONS[name])
    corpora.write_jsonl(data, corpora.records(60, seed=3))
    base = isotok.Tokenizer.load(path)
    like = isotok.train(corpus=str(data), like=str(path), vocab_size=900, run=LOCAL)
    assert like.pipeline.normalize(" Ａ  b") == theirs.normalize(" Ａ  b")
    pruned = isotok.prune(str(path), to=len(base) - 50, data=str(data), run=LOCAL)
    assert len(pruned) == len(base) - 50
    if name == "llama":
        extended = isotok.train(corpus=str(data), extend={"base": str(path), "add": 20}, run=LOCAL)
        assert extended.vocab.items() > base.vocab.items()
    assert main(["eval", str(path), "--data", str(data)]) == 0
    assert main(["export", str(path), "--to", "gguf", "-o", str(tmp_path / "m.gguf")]) == 0


@pytest.mark.parametrize("flag", [{}, {"add_bos_token": True}, {"add_bos_token": False}])
def test_a_folder_that_has_only_a_model(flag, tmp_path):
    theirs = write_model(tmp_path / "tokenizer.model", **LLAMA)
    config = {"tokenizer_class": "LlamaTokenizer", "chat_template": "{{x}}"} | flag
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    ours = isotok.Tokenizer.load(tmp_path)
    assert list(ours.encode(" to be").ids) == theirs.encode(" to be", add_bos=all(flag.values()))
    assert ours.chat_template == "{{x}}"


@pytest.mark.hub
@pytest.mark.parametrize(
    "file",
    ["google-t5/t5-small/spiece.model", "FacebookAI/xlm-roberta-base/sentencepiece.bpe.model"],
)
def test_published_models(file):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(*file.rsplit("/", 1))
    assert_same_ids(isotok.Tokenizer.load(path), sentencepiece.SentencePieceProcessor(path))
