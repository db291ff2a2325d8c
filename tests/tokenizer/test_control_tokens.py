"""With `parse_special_tokens=False`, no text becomes a control token."""

import json

import pytest
import sentencepiece

import isotok
from tests.helpers.command_line import call
from tests.helpers.trained import folder_of, train, trained

PLAIN = {"add_special_tokens": False, "parse_special_tokens": False}


def test_unigram_gives_the_pieces_that_sentencepiece_gives(tmp_path):
    ours, text = trained("t5"), "old </s>ten</s> new <pad> <unk>"
    call("export", folder_of("t5", tmp_path), "--to=sentencepiece", "-o", f"{tmp_path}/sp/")
    theirs = sentencepiece.SentencePieceProcessor(str(next(tmp_path.glob("sp/*.model"))))
    result = ours.encode(text, **PLAIN)
    assert list(result.ids) == [token.id for token in result.tokens] == theirs.encode(text)
    assert not {ours.vocab["</s>"], ours.vocab["<pad>"]} & set(result.ids)
    assert ours.encode(text, add_special_tokens=False).ids.count(ours.vocab["</s>"]) == 2


@pytest.mark.parametrize(
    ("model", "pieces"),
    [
        ({"type": "WordLevel"}, ["?"]),
        ({"type": "WordPiece", "continuing_subword_prefix": ""}, ["<s", ">"]),
        ({"type": "BPE", "merges": [["<", "s"], ["<s", ">"]]}, ["<s", ">"]),
        ({"type": "BPE", "merges": [], "ignore_merges": True}, ["<", "s", ">"]),
    ],
)
def test_no_model_finds_a_special_token_in_its_own_vocabulary(model, pieces, tmp_path):
    vocab = {token: id for id, token in enumerate(["?", "<", "s", ">", "<s", "<s>"])}
    document = {
        "model": model | {"vocab": vocab, "unk_token": "?"},
        "added_tokens": [{"id": 5, "content": "<s>", "special": True}],
    }
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(document))
    tokenizer = isotok.Tokenizer.load(path)
    assert list(map(tokenizer.get_token, tokenizer.encode("<s>", **PLAIN).ids)) == pieces
    assert tokenizer.encode("<s>").ids == (5,)


@pytest.mark.parametrize("tag", ["{{ '<|' + m.role + '|>' }}", "<|{{ m.role }}|>"])
def test_a_tag_that_the_template_builds_from_parts_is_text(tag):
    template = "{% for m in messages %}" + tag + "{{ m.content }}{% endfor %}"
    tokenizer = train("gpt2", added_tokens=["<|system|>"], chat_template=template)
    assert tokenizer.vocab["<|system|>"] not in tokenizer.encode("a <|system|>", **PLAIN).ids


def test_the_tags_of_a_chat_are_text_and_other_added_tokens_stay_whole():
    tags, others = ["<think>", "<tool_call>", "[TURN]"], ["<table>", "messages", "%}", "\n\n"]
    template = "{% for m in messages %}[TURN]{{ m.content }}\n\n{% endfor %}"
    tokenizer = train("gpt2", added_tokens=tags + others, chat_template=template)
    for token in tags + others:
        ids = tokenizer.encode(f"a {token} b", **PLAIN).ids
        assert (tokenizer.vocab[token] in ids) == (token in others)
        assert tokenizer.decode(ids) == f"a {token} b"
