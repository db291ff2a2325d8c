"""Whatever stands anywhere in a tokenizer.json, it works or is refused: it never crashes."""

import copy
import json
from contextlib import suppress

import pytest

import isotok
from isotok.formats import exports
from tests.helpers.trained import train

ODD_VALUES = [None, -1, float("nan"), "", []]
SMALL = {"corpus": ["ab ab b"], "special_tokens": ["<unk>", "</s>"], "roles": {"unk": "<unk>"}}


def places(node, path=()):
    """Of a list or a table, only the ends."""
    keys = list(node) if isinstance(node, dict) else list(range(len(node)))
    for key in keys if "type" in node or len(keys) < 3 else (keys[0], keys[-1]):
        yield (*path, key)
        if isinstance(node[key], dict | list):
            yield from places(node[key], (*path, key))


def damaged(document):
    for path in places(document):
        if path[0] in ("model", "added_tokens", "post_processor"):
            for value in ODD_VALUES:
                node = changed = copy.copy(document)
                for key in path[:-1]:
                    node[key] = node = copy.copy(node[key])
                node[path[-1]] = value
                yield f"{path} = {value!r}", changed


def use(path):
    tokenizer = isotok.Tokenizer.load(path)
    result = tokenizer.encode("ab é</s>")
    assert tuple(token.id for token in result.tokens) == result.ids
    tokenizer.decode(result.ids)
    for name in exports.EXPORTS:
        with suppress(isotok.ConfigError):
            exports.render(name, tokenizer.parsed)


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize(
    ("preset", "keys"),
    [
        ("gemma", {"vocab_size": 262}),
        ("bert", {"vocab_size": 7}),
        ("t5", {"vocab_size": 6, "normalizer": None}),
    ],
)
def test_any_value_anywhere(preset, keys, tmp_path):
    path, crashes = tmp_path / "damaged.json", []
    for change, document in damaged(train(preset, **SMALL, **keys, on_shortfall="warn").document):
        path.write_text(json.dumps(document))
        try:
            use(path)
        except isotok.IsotokError as error:
            assert error.exit_code == 2
        except Exception as error:
            crashes.append(f"{change}: {error!r:.100}")
    assert not crashes, "\n".join(crashes)
