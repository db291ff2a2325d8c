"""`Tokenizer.get_bytes`, against tiktoken and the decoders of `tokenizers`."""

import base64

import pytest
import tiktoken

from isotok.config.presets import PRESET_NAMES
from isotok.formats import exports
from isotok.text.splits import PATTERNS
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import trained


def test_every_token_is_what_tiktoken_says():
    ours = trained("gpt2")
    lines = exports.render("tiktoken", ours.parsed)["tokenizer.tiktoken"].splitlines()
    theirs = tiktoken.Encoding(
        "t",
        pat_str=PATTERNS["gpt2"],
        mergeable_ranks={base64.b64decode(raw): int(id) for raw, id in map(bytes.split, lines)},
        special_tokens={"<|endoftext|>": ours.vocab["<|endoftext|>"]},
    )
    ids = range(len(ours))
    assert list(map(ours.get_bytes, ids)) == theirs.decode_tokens_bytes(ids)
    assert ours.get_bytes(len(ours)) is None and ours.get_bytes(-1) is None


@pytest.mark.parametrize("name", [*PRESET_NAMES, "prefix", "suffix"])
def test_the_bytes_of_a_text_s_tokens_join_to_its_decoding(name):
    ours = trained(name) if name in PRESET_NAMES else peers.pair(name)[0]
    theirs = peers.theirs_of(ours)
    special = {token["id"] for token in ours.document["added_tokens"]}
    for text in peers.texts():
        ids = [id for id in ours.encode(f"a {text}").ids if id not in special]
        joined = b"".join(map(ours.get_bytes, ids)).decode()
        assert joined.strip(" ") == theirs.decode(ids).strip(" ")
