"""A chat template is tried when it is set and by `verify`, as transformers would render it."""

from pathlib import Path

import pytest
from transformers import AutoTokenizer

import isotok
from isotok.tokenizer_file.chat_templates import spelled_tokens
from tests.helpers.command_line import call
from tests.helpers.trained import checks, train

CHATML = (Path(__file__).parents[2] / "configs/chat.jinja").read_text()
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
BROKEN = {
    "{% for m in messages %}\n{{ m.content }": "syntax error at its line 2",
    "{{ messages | nothing }}": "No filter named 'nothing'",
    "{{ " + "(" * 5000 + " }}": "syntax error",
    "{{ messages[0].text.strip() }}": "cannot render a chat",
    "{{ messages.append(1) }}": "unsafe",
    "{{ raise_exception('No') }}": "cannot render a chat: No.",
    "{% for i in range(99999) %}{{ 'x' * 99 }}{% endfor %}": "more than 4,194,304 characters",
    CHATML.replace("start", "strat"): r"'<\|im_strat\|>' at its line 2.*Write '<\|im_start\|>'",
}
UNFIT = {
    "<|user|>{{ messages[0].content }}": "not a token. Add it to the special tokens",
    "{{ bos_token }}{{ messages[0].content }}": "roles.bos is not set",
    "{{ messages[0].contnet }}": "where a message has content",
    "{{ messages[0].content | replace('<im_end>', '') }}": "spells '<im_end>'",
}
"""Templates that a published model may have, but that hardly anyone means to set."""


def with_template(template, **keys):
    return train("qwen2", corpus=["ab"], vocab_size=260, chat_template=template, **keys)


@pytest.mark.parametrize(("template", "fault"), (BROKEN | UNFIT).items(), ids=range(12))
def test_a_faulty_template_is_refused_before_the_corpus_is_read(template, fault):
    with pytest.raises(isotok.ConfigError, match=fault):
        isotok.train(corpus="absent", preset="qwen2", vocab_size=260, chat_template=template)


@pytest.mark.parametrize(
    "template",
    [
        CHATML,
        "{# <|unused|> #}{{ '<|' ~ 'user|>' }}<tools>{{ eos_token }}",
        "{% if bos_token is defined %}{{ bos_token }}{% endif %}{{ strftime_now('%Y') }}",
        "{% for m in messages %}{% generation %}{{ m | tojson(indent=1) }}{% endgeneration %}"
        "{% break %}{% endfor %}",
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}.",
    ],
    ids=range(5),
)
def test_a_template_that_transformers_renders_is_accepted(tmp_path, template):
    with_template(template, output=tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).apply_chat_template(CHAT, tokenize=False)


@pytest.mark.parametrize("template", [*list(BROKEN)[::7], *UNFIT], ids=range(6))
def test_verify_tries_the_template_of_any_folder(tmp_path, template):
    for name, content in with_template(None).files.items():
        if name != "manifest.json":
            (tmp_path / name).write_bytes(content)
    (tmp_path / "chat_template.jinja").write_text(template)
    outcome = call("verify", tmp_path, expect=int(template in BROKEN))
    assert "chat_template" in checks(outcome, "failed" if template in BROKEN else "ok")


def test_an_inherited_template_keeps_its_tokens():
    keys = {"corpus": ["ab"], "vocab_size": 258, "like": with_template(CHATML)}
    with pytest.raises(isotok.ConfigError, match=r"spells '<\|im_start\|>'"):
        train(None, special_tokens=["<|im_end|>"], **keys)
    assert train(None, special_tokens=["<|im_start|>", "<|im_end|>"], **keys).chat_template


def test_the_tokens_that_a_template_spells():
    template = "{% for m in messages %}{{ '<|' + m.role + '|>' }}{% endfor %}{{ x and '<think>' }}"
    tokens = {"special_tokens": ["<|user|>", "<|other|>"], "added_tokens": ["<think>"]}
    assert spelled_tokens(with_template(template, **tokens).parsed) == {"<|user|>", "<think>"}
