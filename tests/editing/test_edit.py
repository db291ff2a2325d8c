"""`isotok edit`, judged by transformers, `tokenizers` and the programs that read the exports."""

import json
import shutil
from functools import cache
from pathlib import Path

import pytest
from transformers import AutoTokenizer, PreTrainedTokenizerFast

import isotok
from tests.formats import bases
from tests.helpers import corpora
from tests.helpers.command_line import call
from tests.helpers.trained import checks, train

START, END = "<|im_start|>", "<|im_end|>"
NAMES = {"<|reserved_0|>": START, "<|reserved_1|>": END}
CHAT = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
TO_CHAT = (
    *(f"--rename={old}={new}" for old, new in NAMES.items()),
    f"--set=roles.eos={END}",
    "--set=chat_template=chat.jinja",
    "--set=tokenizer_config.model_max_length=4096",
)
EXPORTS = {"llama3": ["tiktoken", "gguf", "vocab"], "llama2": ["sentencepiece", "gguf"]}
TEXTS = corpora.documents(8, seed=3)


@cache
def base_of(preset):
    return train(preset, vocab_size=900, reserved_tokens=3, export=EXPORTS.get(preset, []))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("chat.jinja").write_text(CHAT)


def make_chat(preset):
    base_of(preset).save("base")
    call("edit", "base", "-o", "chat", *TO_CHAT)
    return base_of(preset), isotok.Tokenizer.load("chat")


@pytest.mark.parametrize("preset", ["llama3", "llama2", "gpt2", "bert", "t5"])
def test_a_base_model_becomes_a_chat_model(preset):
    base, chat = make_chat(preset)
    assert chat.vocab == {NAMES.get(token, token): id for token, id in base.vocab.items()}
    loaded = AutoTokenizer.from_pretrained("chat")
    assert loaded.get_vocab() == chat.vocab
    assert (loaded.eos_token, loaded.model_max_length) == (END, 4096)
    assert {START, END, *base.parsed.roles.values()} <= set(loaded.all_special_tokens)
    turn = [{"role": "user", "content": "hello"}]
    assert loaded.apply_chat_template(turn, tokenize=False) == f"{START}user\nhello{END}"
    ids = loaded.apply_chat_template(turn, return_dict=True)["input_ids"]
    assert [ids[0], ids[-1]] == [base.get_id(old) for old in NAMES]
    for text in TEXTS:
        plain = base.encode(text, add_special_tokens=False).ids
        assert tuple(loaded.encode(text, add_special_tokens=False)) == plain
        assert tuple(loaded.encode(text)) == chat.encode(text).ids
    if preset == "t5":  # Its template ends each text with the eos.
        assert loaded.encode("a")[-1] == chat.get_id(END)


@pytest.mark.parametrize(
    ("preset", "program"), [("llama3", "tiktoken"), ("llama2", "sentencepiece")]
)
def test_the_exports_follow(preset, program):
    base, chat = make_chat(preset)
    assert chat.files.keys() == base.files.keys() | {"chat_template.jinja"}
    for name in chat.files.keys() - {"manifest.json", "merges.txt", "tokenizer.tiktoken"}:
        assert START.encode() in chat.files[name] and b"<|reserved_0|>" not in chat.files[name]
    assert {"manifest", "chat_template", program} <= set(checks(call("verify", "chat"), "ok"))


@pytest.mark.runtimes
@pytest.mark.parametrize("preset", EXPORTS)
def test_llama_cpp_reads_the_edited_export(preset):
    make_chat(preset)
    assert "llama.cpp" in checks(call("verify", "chat"), "ok")


def test_python_gives_the_same_bytes_in_any_order():
    base, chat = make_chat("llama3")
    edited = isotok.edit(
        base,
        tokenizer_config={"model_max_length": 4096},
        chat_template=CHAT,
        roles={"eos": END},
        rename=dict(reversed(NAMES.items())),
    )
    assert edited.files == chat.files


def test_reproduce_repeats_the_edit_and_diff_shows_it():
    base, _ = make_chat("llama3")
    Path("chat.jinja").unlink()
    assert "is reproduced" in call("reproduce", "chat").out
    outcome = call("diff", "base", "chat", expect=1)
    assert f"Renamed id {base.get_id('<|reserved_1|>')}: '<|reserved_1|>' -> '{END}'" in outcome.out
    for part in ("roles.eos", "chat_template", "model_max_length", "0 moved"):
        assert part in outcome.out
    assert not outcome.err
    Path("base").rename("moved")
    assert "--set base=DIR" in call("reproduce", "chat", expect=2).err
    call("reproduce", "chat", "--set=base=moved", "--set=output=again")
    call("diff", "chat", "again")
    base_of("gpt2").save("other")
    assert "not reproduced" in call("reproduce", "chat", "--set=base=other", expect=1).out


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize("name", ["llama", "gemma", "qwen2_vl", "electra", "flan", "llama3"])
def test_another_programs_folder_keeps_its_ids(name, tmp_path):
    bases.write(tmp_path / "theirs", getattr(bases, name)())
    before = AutoTokenizer.from_pretrained("theirs")
    old = before.eos_token or before.sep_token
    template = "{{ messages[0].content }}<|stop|>"
    isotok.edit("theirs", rename={old: "<|stop|>"}, chat_template=template, output="ours")
    after = AutoTokenizer.from_pretrained("ours")
    wanted = {"<|stop|>" if t == old else t: id for t, id in before.get_vocab().items()}
    assert after.get_vocab() == wanted
    assert (after.eos_token or after.sep_token) == "<|stop|>"
    assert after.padding_side == before.padding_side
    assert (
        after.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False) == "a<|stop|>"
    )
    # A class runs a pipeline of its own. Without the class, tokenizer.json decides.
    if type(after) is not type(before):
        before = PreTrainedTokenizerFast.from_pretrained("theirs")
    assert after(TEXTS)["input_ids"] == before(TEXTS)["input_ids"]
    call("reproduce", "ours")


@pytest.mark.hub
@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
def test_a_published_base_model_keeps_its_class_and_its_ids():
    name, names = "HuggingFaceTB/SmolLM2-135M", {"<empty_output>": "<|end|>"}
    isotok.edit(name, rename=names, roles={"eos": "<|end|>"}, chat_template=CHAT, output="chat")
    before, after = map(AutoTokenizer.from_pretrained, (name, "chat"))
    assert type(after) is type(before)
    assert after(TEXTS)["input_ids"] == before(TEXTS)["input_ids"]
    ids = after.apply_chat_template([{"role": "user", "content": "a"}], return_dict=True)
    assert ids["input_ids"][-1] == before.get_vocab()["<empty_output>"]
    call("reproduce", "chat")


def test_an_unused_token_of_bert_becomes_special():
    Path("vocab.txt").write_text("[PAD]\n[unused0]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")
    isotok.Tokenizer.from_wordpiece("vocab.txt").save("bert")
    call("edit", "bert", "-o", "out", "--rename", "[unused0]=[Q=1]")
    assert AutoTokenizer.from_pretrained("out").encode("[Q=1] a") == [3, 1, 6, 4]
    call("edit", "out", "-o", "again", "--rename", "[Q=1]=[Q]")
    assert AutoTokenizer.from_pretrained("again").encode("[Q] a") == [3, 1, 6, 4]


def test_null_removes():
    _, chat = make_chat("gpt2")
    keys = {"roles": {"eos": None}, "tokenizer_config": {"model_max_length": None}}
    with pytest.raises(isotok.ConfigError, match="writes eos_token"):
        isotok.edit(chat, **keys)
    with pytest.raises(isotok.ConfigError, match="which is renamed"):
        isotok.edit(chat, rename={START: "<|go|>"})
    isotok.edit(chat, chat_template=None, output="chat", **keys)
    config = json.loads(Path("chat/tokenizer_config.json").read_bytes())
    assert not {"eos_token", "chat_template", "model_max_length"} & config.keys()
    assert not Path("chat/chat_template.jinja").exists()


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("--quiet", "nothing to change"),
        ("--rename=<|reserved_0|>", "OLD=NEW"),
        ("--rename=<|reserved_0|>=", "at least one character"),
        ("--rename=<|reserved0|>=<a>", "Did you mean '<|reserved_0|>'"),
        ("--rename=a=<a>", "ordinary text"),
        ("--rename=<|reserved_0|>=<|reserved_1|>", "already"),
        ("--rename=<|reserved_0|>=<café>", "would decode as"),
        ("--set=roles.eos=<|im_end|>", "not a special or added token"),
        ("--set=tokenizer_config.image_token=<image>", "not a special or added token"),
        ("--set=tokenizer_config.add_bos_token=false", "contradicts"),
        ("--set=tokenizer_config.eos_token=a", "roles.eos"),
        ("--set=chat_template=chat.jinja", "which is not a token"),
        ("--set=chat_template=missing.jinja", "Cannot read"),
        ("--set=vocab_size=300", "Unknown key"),
        ("--set=padding_side=left", "tokenizer_config.padding_side"),
    ],
)
def test_a_bad_edit_is_refused(argument, complaint):
    base_of("llama3").save("base")
    assert complaint in " ".join(call("edit", "base", "-o", "out", argument, expect=2).err.split())
    assert not Path("out").exists()


def test_a_template_with_another_tokens_id_is_refused():
    document = base_of("bert").document
    text = json.dumps(document["post_processor"]).replace("[CLS]", "[MASK]")
    Path("bad.json").write_text(json.dumps(document | {"post_processor": json.loads(text)}))
    with pytest.raises(isotok.InputError, match="post_processor"):
        isotok.edit("bad.json", rename=NAMES)


def test_no_input_is_replaced():
    make_chat("gpt2")
    assert "inputs" in call("edit", "base", "-o", "base", *TO_CHAT, expect=2).err
    template = "--set=chat_template=chat/chat_template.jinja"
    assert "inputs" in call("edit", "base", "-o", "chat", *TO_CHAT, template, expect=2).err


def test_the_refusal_of_a_hand_edit_points_here():
    make_chat("gpt2")
    shutil.copy("base/tokenizer_config.json", "chat")
    with pytest.raises(isotok.ConfigError, match="use `isotok edit`"):
        base_of("gpt2").save("chat")
