"""The public surface of the installed isotok, one fact to a line.

Run by a release, this prints that release's file in surfaces/. The latest release's is kept.
"""

import dataclasses
import inspect
import json
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import isotok
from tests.helpers.command_line import call

NAMES = {
    "isotok:Config": "to_data",
    "isotok:Job": "status progress logs stop wait fetch",
    "isotok:Tokenizer": """load save from_files from_tiktoken from_bpe from_wordpiece encode
        encode_batch encode_arrays count_tokens decode decode_batch get_id get_token vocab roles
        chat_template pipeline document files fingerprint __len__""",
    "isotok.cli:main": "",
    "isotok.config:Config": "",
    "isotok.config:ConfigLike": "",
    "isotok.config:load": "",
    "isotok.evaluate:Report": "to_arrow to_data to_json",
    "isotok.evaluate:evaluate": "",
    "isotok.jobs:Job": "",
    "isotok.jobs:JobStatus": "is_over",
    "isotok.jobs:list_jobs": "",
    "isotok.jobs:submit": "",
    "isotok.pruning:prune": "",
    "isotok.text:AddedToken": "",
    "isotok.text:Pipeline": "normalize words",
    "isotok.tokenizer:EncodedArrays": "ids attention_mask type_ids",
    "isotok.tokenizer:EncodingResult": "type_ids tokens __len__",
    "isotok.tokenizer:Token": "",
    "isotok.tokenizer:Tokenizer": "",
}
"""The public names beside `isotok.__all__`, and the public members of classes beside fields."""


def recorded(version):
    return Path(__file__).with_name("surfaces").joinpath(f"{version}.txt").read_text().splitlines()


def describe():
    return sorted({*_python(), *_commands(), *_config_keys()})


def public_names():
    """Each public name, as `pkgutil.resolve_name` takes it."""
    exported = {f"isotok:{name}": "" for name in (*isotok.__all__, "__version__")}
    for name, members in (exported | NAMES).items():
        yield from (name, *(f"{name}.{member}" for member in members.split()))


def _python():
    yield from (f"isotok.__all__ has {name}" for name in isotok.__all__)
    for name in public_names():
        try:
            found = resolve_name(name)
        except (AttributeError, ImportError):
            continue  # The lines that are then missing fail the test.
        yield from _object(name.replace(":", "."), found)


def _object(name, found):
    yield name
    if inspect.isclass(found) and issubclass(found, BaseException):
        yield from (f"{name} is a {base.__name__}" for base in found.__mro__[1:-2])
    elif dataclasses.is_dataclass(found):
        yield from _fields(name, found)
    elif inspect.isfunction(found) or inspect.ismethod(found) or found is isotok.Job:
        yield from _parameters(name, found)


def _fields(name, kind):
    """Also those of the records inside, such as the metrics of a report."""
    for part in get_args(kind):
        yield from _fields(name, part)
    if dataclasses.is_dataclass(kind):
        for field, hint in get_type_hints(kind).items():
            if not field.startswith("_"):
                yield f"{name}.{field}"
                yield from _fields(f"{name}.{field}", hint)


def _parameters(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            yield f"{name}() takes any keyword"
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name}() takes {parameter.name} in position {position}"
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name}() takes {parameter.name} by name"
        if parameter.default is parameter.empty:
            yield f"{name}() requires {parameter.name}"
        elif not callable(parameter.default):  # A function is no value that users can rely on.
            yield f"{name}() defaults {parameter.name} to {parameter.default!r}"


def _commands(*words):
    name = " ".join(("isotok", *words))
    yield name
    sections = dict(re.findall(r"^(\w+):\n((?: .*\n)+)", call(*words, "--help").out, re.M))
    for flags in re.findall(r"^  (-\S+(?: \S+)*)", sections["Options"], re.M):
        yield from (f"{name} {flag}" for flag in re.findall(r"(?<!\S)--?\w[\w-]*", flags))
    for command in re.findall(r"^  (\S+)", sections.get("Commands", ""), re.M):
        yield from _commands(*words, command)


def _config_keys():
    schema = json.loads(call("schema").out)

    def walk(name, node):
        if "$ref" in node:
            yield from walk(name, schema["$defs"][node["$ref"].rpartition("/")[2]])
        for part in (*node.get("anyOf", ()), *filter(None, [node.get("items")])):
            yield from walk(name, part)
        for choice in (*node.get("enum", ()), *filter(None, [node.get("const")])):
            yield f"{name} may be {choice}"
        yield from (f"{name} requires {key}" for key in node.get("required", ()))
        for key, value in node.get("properties", {}).items():
            yield f"{name}.{key}"
            if value.get("default") is not None and not isinstance(value["default"], dict):
                yield f"{name}.{key} defaults to {json.dumps(value['default'])}"
            yield from walk(f"{name}.{key}", value)

    return walk("config", schema)


if __name__ == "__main__":
    print(*describe(), sep="\n")
