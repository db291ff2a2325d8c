"""Chat templates: the tokens that they spell, and whether transformers can render them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from datetime import datetime
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from isotok.errors import InputError, shown
from isotok.tokenizer_file.file import TokenizerFile
from isotok.tokenizer_file.tokenizer_config import DEFAULT_TEMPLATE, ROLE_KEYS, named_tokens

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_RENDERED_CHARACTERS = 1 << 22

_ROLES_IN_TURN = (("user",), ("user", "assistant", "user"), ("system", "user", "assistant"))
"""The chats that a template is tried on. A template may refuse some, such as one with `system`."""
_CONTROL_TOKEN = re.compile(r"<[|｜][\w▁/.:-]{1,100}[|｜]>")
_TAG = re.compile(r"<[|｜]?[\w▁/.:-]{1,100}[|｜]?>|\[/?[A-Z_]{1,100}\]")
_MISSPELLING = 0.85
"""The similarity to a token, from 0 to 1, above which a tag is taken for a misspelling of it."""


def spelled_tokens(tokenizer: TokenizerFile) -> set[str]:
    """The special and added tokens that a chat template writes, literally or from parts."""
    texts = list(_templates(tokenizer).values())
    if tokenizer.chat_template:
        texts += _render(tokenizer.chat_template, tokenizer, needs_roles=False)[0]
    return {t.content for t in tokenizer.added if any(t.content in text for text in texts)}


def check_chat_templates(tokenizer: TokenizerFile, *, is_new: bool) -> None:
    """Parse each chat template, and render the default one. Raises InputError for a fault.

    A template that `is_new`, because the user has just set it, must also find a token for each
    `<|name|>` and each role that it writes. Published templates may mean those as plain text.
    """
    for name, source in _templates(tokenizer).items():
        is_default = name == DEFAULT_TEMPLATE
        faults = _faults(source, tokenizer, is_default, is_new and is_default)
        if fault := next(faults, None):
            raise InputError(f"The chat template {'' if is_default else f'{name!r} '}{fault}")


def _templates(tokenizer: TokenizerFile) -> dict[str, str]:
    default = {DEFAULT_TEMPLATE: tokenizer.chat_template} if tokenizer.chat_template else {}
    return {**default, **tokenizer.more_templates}


def _faults(source: str, tokenizer: TokenizerFile, is_default: bool, is_new: bool) -> Iterator[str]:
    environment = _environment(needs_roles=False)
    try:
        environment.compile(source)
    except Exception as error:  # Deep nesting ends in an error of Python's, not of Jinja's.
        line = f" at its line {error.lineno}" if hasattr(error, "lineno") else ""
        yield f"has a syntax error{line}: {_sentence(error)} Correct it."
        return
    added = [token.content for token in tokenizer.added]
    for line_number, kind, text in environment.lex(source):
        for tag in _TAG.findall(text) if kind in ("data", "string") else ():
            if tag in tokenizer.ids or any(tag in token for token in added):
                continue
            if not is_new and f"<|{tag[1:-1]}|>" in added:
                continue  # A published template may replace a plain <video> with its <|video|>.
            meant = get_close_matches(tag, added, 1, _MISSPELLING)
            if meant or (is_new and _CONTROL_TOKEN.fullmatch(tag)):
                remedy = f"Write {meant[0]!r}, or add it" if meant else "Add it"
                yield (
                    f"spells {shown(tag)} at its line {line_number}, which is not a token. "
                    f"{remedy} to the special tokens. If it is meant as plain text, write it in "
                    f"two parts, as {tag[:2]!r} ~ {tag[2:]!r}."
                )
    if is_default:  # The other templates need tools or documents.
        rendered, errors = _render(source, tokenizer, needs_roles=is_new)
        if not rendered:
            yield f"cannot render a chat: {errors[0]} Correct it."


def _render(
    source: str, tokenizer: TokenizerFile, needs_roles: bool
) -> tuple[list[str], list[str]]:
    """The text of each trial chat that the template renders, and the error of each other chat."""
    variables: dict[str, Any] = {"tools": None, "documents": None, "add_generation_prompt": True}
    variables |= dict(named_tokens(tokenizer.config))
    variables |= {f"{role}_token": token for role, token in tokenizer.roles.items()}
    try:
        template = _environment(needs_roles).from_string(source)
    except Exception as error:
        return [], [_sentence(error)]
    rendered, errors = [], []
    for roles in _ROLES_IN_TURN:
        # The templates of models that also read images take a list of parts.
        for content in ("Hello", [{"type": "text", "text": "Hello"}]):
            messages = [{"role": role, "content": content} for role in roles]
            try:
                rendered.append(_joined(template.generate(variables, messages=messages)))
            except Exception as error:  # A template is a program, and can raise anything.
                errors.append(_sentence(error))
    return rendered, errors


def _joined(parts: Iterator[str]) -> str:
    taken, length = [], 0
    for part in parts:
        taken.append(part)
        if (length := length + len(part)) > MAX_RENDERED_CHARACTERS:
            raise ValueError(f"it writes more than {MAX_RENDERED_CHARACTERS:,} characters")
    return "".join(taken)


def _sentence(error: Exception) -> str:
    return f"{' '.join(str(error).split())[:200].rstrip('.')}."


@cache
def _environment(needs_roles: bool) -> Environment:
    """Jinja's sandbox, with the settings, tags and functions that transformers gives a template."""
    # Imported late for start-up: most tokenizers have no chat template.
    from jinja2 import TemplateError, Undefined, ext, nodes, parser, sandbox

    class Generation(ext.Extension):
        """The tag with which a template marks the assistant's text."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: parser.Parser) -> nodes.Node:
            next(parser.stream)
            return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True))

    class MissingRole(Undefined):
        """Fails where transformers would silently write nothing for a role or a mistyped key."""

        def __str__(self) -> str:
            if (name := self._undefined_name or "") in ROLE_KEYS:
                fail(f"it writes {name}, but roles.{name.removesuffix('_token')} is not set")
            if meant := get_close_matches(name, {"content"} - {name}, 1, _MISSPELLING):
                fail(f"it writes {name}, where a message has {meant[0]}")
            return ""

    def fail(message: str) -> NoReturn:
        raise TemplateError(message)

    def to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
        return json.dumps(value, ensure_ascii=ensure_ascii, **options)

    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[Generation, ext.loopcontrols],
        undefined=MissingRole if needs_roles else Undefined,
    )
    environment.filters["tojson"] = to_json
    # The date is fixed, so that no outcome depends on the day.
    environment.globals.update(raise_exception=fail, strftime_now=datetime(2025, 1, 1).strftime)
    return environment
