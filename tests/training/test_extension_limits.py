"""What `extend` owes its new tokens under `min_documents`, and what it says of its base."""

import json
import re

import pytest

import isotok
from tests.helpers import corpora
from tests.helpers.golden import english_base
from tests.reference import junk

TEXTS = corpora.documents(150, languages=("ru", "de"))


def extend(base, add=150, **keys):
    extend = {"base": base, "add": add}
    return isotok.train(corpus=iter(TEXTS), extend=extend, run={"executor": "local"}, **keys)


@pytest.mark.parametrize("preset", ["t5", "bert-cased"])
def test_every_new_piece_has_its_documents(preset):
    base = english_base(preset)
    new = extend(base, 400, min_documents=3)
    counts = junk.documents_by_token(new.document, TEXTS)
    pieces = [t for t in new.vocab.keys() - base.vocab.keys() if not re.fullmatch("(##)?.", t)]
    assert len(new) == len(base) + 400
    assert len(pieces) > 200
    assert [piece for piece in pieces if counts[piece] < 3] == []

    old_ids = json.loads(new.files["new_ids.json"])["old_ids"]
    assert len(old_ids) == 400
    for piece in (piece for piece in pieces if re.fullmatch("(##)?[aeinrst]+", piece)):
        parts = map(base.get_token, old_ids[str(new.get_id(piece))])
        assert "".join(part.removeprefix("##") for part in parts) == piece.removeprefix("##")


def test_a_warning_about_the_base_reaches_the_record(tmp_path):
    document = english_base("llama2").document | {"unheard_of": 1}
    (tmp_path / "base.json").write_text(json.dumps(document))
    with pytest.warns(isotok.IsotokWarning, match="unheard_of") as caught:
        extend(tmp_path / "base.json", output=tmp_path / "out")
    recorded = json.loads((tmp_path / "out/run.json").read_bytes())["warnings"]
    assert recorded == [str(warning.message) for warning in caught]
