"""Runs docs/guides/adapting.md on SmolLM2, and its `adapt` on a model with a separate head."""

import pytest

from tests.end_to_end.test_docs import ROOT, blocks_of, run_block
from tests.helpers import corpora
from tests.helpers.peer_tokenizers import theirs_of

pytestmark = pytest.mark.torch


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The names that the page defines, with its folder as the working directory."""
    folder, names = tmp_path_factory.mktemp("adapting"), {}
    corpora.write_sample_data(folder / "data")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for block in blocks_of(ROOT / "docs/guides/adapting.md"):
            if block.directives.pop("tested by", None):
                run_block(block, names)
        yield names


def test_old_ids_keep_their_logits_on_english(page):
    import torch

    before, after = page["before"], page["after"]
    assert (before.shape[-1], after.shape[-1]) == (49152, 49152 + 256)
    torch.testing.assert_close(after[..., :49152], before)


def test_the_saved_tokenizer_gives_the_new_tokens(page):
    saved = page["AutoTokenizer"].from_pretrained("smollm2-hindi")
    text = corpora.documents(1, languages=("hi",))[0] + " 2019"
    ids = saved(text)["input_ids"]
    assert ids == theirs_of(page["new"]).encode(text).ids
    assert len(ids) < page["old"].count_tokens(text) / 2
    assert saved.chat_template == page["old"].chat_template


def test_an_untied_head_and_its_bias_get_their_own_rows(page):
    import torch
    from transformers import PhiConfig, PhiForCausalLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = PhiConfig(vocab_size=49152 + 64, num_attention_heads=2, **sizes)
    model = PhiForCausalLM(config).eval().requires_grad_(False)
    model.lm_head.bias.normal_()
    assert model.lm_head.weight is not model.get_input_embeddings().weight
    english = torch.tensor([page["old"].encode("The logits stay.").ids])
    before = model(english).logits[..., :49152]

    page["adapt"](model)
    model.save_pretrained("untied")
    after = PhiForCausalLM.from_pretrained("untied")(english).logits
    torch.testing.assert_close(after[..., :49152], before)
    # The head is linear, so a new token's logit is the mean of its old pieces' logits.
    new = max(page["new"].encode(corpora.documents(1, languages=("hi",))[0]).ids)
    pieces = [t.id for t in theirs_of(page["old"]).model.tokenize(page["new"].get_token(new))]
    torch.testing.assert_close(after[..., new], before[..., pieces].mean(-1))
