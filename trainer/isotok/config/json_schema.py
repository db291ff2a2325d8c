"""The JSON Schema of a config, with which editors complete and check a YAML file."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from isotok.common.validation import Schema, schema_of
from isotok.config.schema import Config
from isotok.config.section import REQUIRED, Section

_DESCRIPTION = "An isotok config. Only `corpus` and `vocab_size` (or `extend`) are required."


def config_schema() -> dict[str, Any]:
    return _Generator().generate(schema_of(Config)) | {"description": _DESCRIPTION}


class _Generator(GenerateJsonSchema):
    """Pydantic's generator, with each section's defaults and docstrings, and our notes."""

    def generate_inner(self, schema: Schema) -> dict[str, Any]:
        notes = schema.get("metadata", {})
        if section := notes.get("section"):
            schema = schema | {"ref": section.__name__}
        generated = super().generate_inner(schema)
        return dict(notes["json_schema"](generated)) if "json_schema" in notes else generated

    def typed_dict_schema(self, schema: Schema) -> dict[str, Any]:
        section: type[Section] = schema["metadata"]["section"]
        fields = {
            name: _with_default(field, section.default(name))
            for name, field in schema["fields"].items()
            if name not in section.unlisted
        }
        generated = super().typed_dict_schema(schema | {"fields": fields})
        for name, docstring in _docstrings(section):
            generated["properties"].get(name, {})["description"] = docstring
        generated["additionalProperties"] = False  # pydantic 2.11 leaves it out.
        return generated | {"title": section.__name__, "description": inspect.getdoc(section)}


def _with_default(field: Schema, default: object) -> Schema:
    if default is REQUIRED:
        return field
    shown = default.with_defaults() if isinstance(default, Section) else default
    return field | {"schema": core_schema.with_default_schema(field["schema"], default=shown)}


def _docstrings(section: type[Section]) -> Iterator[tuple[str, str]]:
    """The name and the docstring of each key of a section."""
    (declaration,) = ast.parse(inspect.getsource(section)).body
    for statements in pairwise(ast.iter_child_nodes(declaration)):
        match statements:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                yield name, inspect.cleandoc(docstring)
