"""docs/reference/config.md says what the schema and the presets do."""

import re
from pathlib import Path

import pytest

from isotok import tokenizer_file
from isotok.config import field_types, resolving, yaml_text
from isotok.config.json_schema import config_schema
from isotok.config.presets import PRESET_NAMES, preset

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = config_schema()


def rows(heading):
    """The cells of each table row in a section, by the names in its first cell."""
    section = (
        (DOCS / "reference/config.md")
        .read_text("utf-8")
        .split(f"\n## {heading}\n")[1]
        .split("\n## ")[0]
    )
    lines = (line for line in section.splitlines() if line.startswith("| `"))
    cells = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines)
    return {name: row[1:] for row in cells for name in quoted(row[0])}


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell.replace("\\|", "|"))


def found(node, keyword):
    """Each value of a keyword at any depth, short of other sections."""
    if isinstance(node, dict) and keyword in node:
        yield node[keyword]
    for child in node.values() if isinstance(node, dict) else node if type(node) is list else ():
        yield from found(child, keyword)


def keys_in_schema():
    keys = dict(SCHEMA["$defs"]["Token"]["properties"])
    for name, node in SCHEMA["properties"].items():
        section = next(found(node, "$ref"), "").rpartition("/")[2]
        if section in ("", "Token"):
            keys[name] = node
        else:
            keys |= {f"{name}.{k}": v for k, v in SCHEMA["$defs"][section]["properties"].items()}
    return keys


def test_the_reference_lists_every_key_and_no_other():
    assert rows("Keys").keys() == keys_in_schema().keys()


def test_it_gives_each_default_and_choice():
    documented = rows("Keys")
    for name, node in keys_in_schema().items():
        default, meaning = documented[name]
        expected = [] if node.get("default") in (None, []) else [str(node["default"]).lower()]
        assert quoted(default) == expected, name
        choices = set(found(node, "const")).union(*found(node, "enum"))
        assert set(map(str, choices)) <= {*quoted(default + meaning), *rows("Presets")}, name


@pytest.mark.parametrize("name", PRESET_NAMES)
def test_it_gives_each_presets_tokens(name):
    tokens, base = rows("Presets")[name][1], preset(name)
    assert quoted(tokens) == [token.content for token in base.first + base.last]
    assert tokens.startswith("last:") == bool(base.last)


def test_it_gives_the_limits():
    table = (DOCS / "reference/config.md").read_text("utf-8").split("| Limit |")[1]
    assert [int(n.replace(",", "")) for n in re.findall(r"\| ([\d,]+)\b", table)] == [
        yaml_text.MAX_BYTES >> 20,
        yaml_text.MAX_VALUES,
        yaml_text.MAX_DEPTH,
        field_types.MAX_VOCAB_SIZE,
        field_types.MAX_TOKEN_CHARACTERS,
        resolving.MAX_TEMPLATE_BYTES >> 20,
        tokenizer_file.locating.MAX_BYTES >> 20,
    ]


def test_every_recipe_is_listed():
    listed = re.findall(
        r"configs/([\w-]+)\.yaml\)", (DOCS / "guides/recipes.md").read_text("utf-8")
    )
    assert {*listed, *PRESET_NAMES} == {path.stem for path in DOCS.parent.glob("configs/*.yaml")}
