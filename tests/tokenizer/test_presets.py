"""What we train, and what others have published, against `tokenizers`."""

import pydoc_data.topics
from pathlib import Path

import pytest
import tokenizers

import isotok
from isotok.config.presets import PRESET_NAMES
from tests.helpers import peer_tokenizers as peers
from tests.helpers.trained import PUBLISHED, trained

PROSE = list(pydoc_data.topics.topics.values())
CODE = [path.read_text("utf-8") for path in sorted(Path(isotok.__file__).parent.rglob("*.py"))]


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_presets(preset):
    ours = trained(preset)
    theirs = peers.theirs_of(ours)
    assert dict(ours.vocab) == theirs.get_vocab()
    specials = [f"a{token['content']} b" for token in ours.document["added_tokens"][:5]]
    texts = peers.texts() + specials
    peers.assert_same_ids(ours, theirs, texts + PROSE[:8] + CODE[:8])
    peers.assert_same_offsets(ours, theirs, texts)
    peers.assert_same_text(ours, theirs, texts)


@pytest.mark.hub
@pytest.mark.parametrize("name", PUBLISHED)
def test_published(name, tmp_path):
    from huggingface_hub import hf_hub_download

    theirs = tokenizers.Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    ours = isotok.Tokenizer.load(name)
    assert dict(ours.vocab) == theirs.get_vocab()
    texts = peers.texts() + peers.random_texts(1000, seed=1)
    peers.assert_same_ids(ours, theirs, texts + PROSE + CODE)
    peers.assert_same_offsets(ours, theirs, texts + PROSE[:8] + CODE[:8])
    peers.assert_same_text(ours, theirs, texts)
    ours.save(tmp_path)
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    peers.assert_same_ids(ours, saved, texts)


@pytest.mark.hub
def test_published_vocabulary_files():
    from huggingface_hub import hf_hub_download as download

    gpt2, bert = PUBLISHED[:2]
    imported = {
        gpt2: isotok.Tokenizer.from_bpe(download(gpt2, "vocab.json"), download(gpt2, "merges.txt")),
        bert: isotok.Tokenizer.from_wordpiece(download(bert, "vocab.txt")),
    }
    for name, ours in imported.items():
        theirs = tokenizers.Tokenizer.from_file(download(name, "tokenizer.json"))
        peers.assert_same_ids(ours, theirs, peers.texts() + PROSE)
