"""Loading and `extend` number a tokenizer's tokens as `tokenizers` does."""

import json

import pytest
import tokenizers

import isotok
from tests.helpers import corpora
from tests.helpers.trained import trained


def save_with_added_token(path, stated_id):
    document = trained("gpt2").document
    document["added_tokens"].append(
        document["added_tokens"][0] | {"id": stated_id, "content": "<|late|>"}
    )
    path.write_text(json.dumps(document))
    return str(path)


def extend(base):
    return isotok.train(corpus=corpora.documents(50), extend={"base": base, "add": 5})


def test_an_added_token_gets_the_id_of_its_place_whatever_it_states(tmp_path):
    base = save_with_added_token(tmp_path / "base.json", 50_000)
    expected = tokenizers.Tokenizer.from_file(base).get_vocab()
    assert expected["<|late|>"] == len(expected) - 1
    with pytest.warns(isotok.IsotokWarning, match="not 50000"):
        assert isotok.Tokenizer.load(base).vocab == expected
    with pytest.warns(isotok.IsotokWarning, match="not 50000"):
        extended = extend(base)
    assert extended.vocab.items() > expected.items()
    assert sorted(extended.vocab.values()) == list(range(len(expected) + 5))


@pytest.mark.parametrize("use", [isotok.Tokenizer.load, extend])
def test_an_id_that_two_tokens_share_is_refused(tmp_path, use):
    with pytest.raises(isotok.InputError, match=r"base\.json: .* both have id 7"):
        use(save_with_added_token(tmp_path / "base.json", 7))


def test_like_keeps_no_ids_and_so_takes_a_shared_one(tmp_path):
    base = save_with_added_token(tmp_path / "base.json", 7)
    assert "<|late|>" in isotok.train(corpus=corpora.documents(20), like=base, vocab_size=300).vocab
