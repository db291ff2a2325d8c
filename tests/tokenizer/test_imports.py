"""A program that only encodes text pays for no part of the trainer."""

import subprocess
import sys

from tests.helpers.trained import trained

PROGRAM = """
import sys
from isotok import Tokenizer, transfer_embeddings

tokenizer = Tokenizer.load("first/tokenizer.json")
assert tokenizer.decode(tokenizer.encode("to be").ids) == "to be"
tokenizer.save("second")
print(*{name.split(".")[1] for name in sys.modules if name.startswith("isotok.")})
"""


def test_loading_encoding_and_saving_import_no_trainer(tmp_path):
    trained("gpt2").save(tmp_path / "first")
    (tmp_path / "first/manifest.json").unlink()  # So it is read as another program's folder is.

    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True
    )

    assert ran.returncode == 0, ran.stderr
    packages = set(ran.stdout.split())
    assert "tokenizer" in packages
    assert not packages & {"config", "corpus", "engine", "models", "training"}
