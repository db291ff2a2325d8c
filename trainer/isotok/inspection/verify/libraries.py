"""The inference libraries that `verify` tries, each loaded as its users would load it."""

import base64
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from isotok.common.byte_level import spell
from isotok.common.frozen import frozen_value
from isotok.errors import ConfigError, IsotokError
from isotok.formats import exports, gguf, runtimes, tiktoken
from isotok.formats.requirements import Refusal, ordinary_tokens
from isotok.formats.sentencepiece import writing
from isotok.formats.sentencepiece.pipeline import Settings
from isotok.formats.sentencepiece.spacing import MARK
from isotok.tokenizer import Tokenizer
from isotok.tokenizer_file.names import TOKENIZER, TOKENIZER_CONFIG

_LLAMA_SECONDS = 120


class Unavailable(Exception):
    """A library cannot be tried. The message says why."""


@frozen_value
class Library:
    """An inference library that has loaded the tokenizer."""

    label: str
    encode: Callable[[str], Sequence[int]]
    applies_template: bool = True
    rounds_scores: bool = False
    cannot_read: Sequence[str] = ()
    """Texts that contain one of these strings are left out."""
    max_texts: int = sys.maxsize
    is_excepted: Callable[[str], bool] = lambda text: False
    """Whether the ids of a text may differ, for a reason that the export warns of."""
    stale_token: str | None = None
    """How the vocabulary of the export departs from the tokenizer's, if it does."""


@frozen_value
class Subject:
    """The tokenizer being verified, and a temporary folder for files that it lacks."""

    tokenizer: Tokenizer
    path: str
    scratch: Path

    def folder(self) -> Path:
        """The folder to load. The user's own is preferred, since its other files affect loading."""
        path = Path(self.path)
        folder = path.parent if path.name == TOKENIZER else path
        if (folder / TOKENIZER).is_file():
            return folder
        return self._write(dict(self.tokenizer.files))

    def export(self, name: str, *file_names: str) -> list[Path]:
        """The paths of an export's files. They are written now if the folder lacks them."""
        if name == "sentencepiece" and self.path.endswith(".model") and Path(self.path).is_file():
            return [Path(self.path)]
        folder = self.folder()
        if not all((folder / file_name).is_file() for file_name in file_names):
            try:
                folder = self._write(exports.render(name, self.tokenizer.parsed))
            except ConfigError as refusal:
                raise Unavailable(str(refusal)) from None
        return [folder / file_name for file_name in file_names]

    def _write(self, files: dict[str, bytes]) -> Path:
        for name, content in files.items():
            (self.scratch / name).write_bytes(content)
        return self.scratch


def _tokenizers(subject: Subject) -> Library:
    module = _installed("tokenizers")
    theirs = module.Tokenizer.from_file(str(subject.folder() / TOKENIZER))
    if hasattr(theirs, "compile"):
        theirs.truncation = theirs.padding = None
        theirs = theirs.compile()
    else:
        theirs.no_truncation()
        theirs.no_padding()
    return Library(module.__version__, lambda text: theirs.encode(text).ids)


def _transformers(subject: Subject) -> Library:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    module = _installed("transformers")
    folder = subject.folder()
    if not any((folder / name).is_file() for name in (TOKENIZER_CONFIG, "config.json")):
        raise Unavailable("the folder has no tokenizer_config.json or config.json")
    theirs = module.AutoTokenizer.from_pretrained(
        folder, local_files_only=True, trust_remote_code=False
    )
    return Library(f"{module.__version__} ({type(theirs).__name__})", theirs.encode)


def _tiktoken(subject: Subject) -> Library:
    module = _installed("tiktoken")
    ranks, settings = subject.export("tiktoken", *tiktoken.FILES)
    given = json.loads(settings.read_bytes())
    # tiktoken's own reader caches each path for ever, and would miss a change in the file.
    lines = map(bytes.split, ranks.read_bytes().splitlines())
    by_bytes = {base64.b64decode(token): int(rank) for token, rank in lines}
    ids = {spell(raw): rank for raw, rank in by_bytes.items()} | given["special_tokens"]
    encoding = module.Encoding(
        "isotok",
        pat_str=given["pattern"],
        mergeable_ranks=by_bytes,
        special_tokens=given["special_tokens"],
    )
    return Library(
        module.__version__,
        lambda text: encoding.encode(text, allowed_special="all"),
        applies_template=False,
        stale_token=_stale_token(ids, subject.tokenizer),
    )


def _sentencepiece(subject: Subject) -> Library:
    module = _installed("sentencepiece")
    (model,) = subject.export("sentencepiece", writing.MODEL)
    theirs = module.SentencePieceProcessor(model_file=str(model))
    ids = {theirs.id_to_piece(id): id for id in range(len(theirs))}
    return Library(
        module.__version__,
        theirs.encode,
        applies_template=False,
        rounds_scores=True,
        cannot_read=[token.content for token in subject.tokenizer.parsed.added if token.special],
        is_excepted=_gets_another_space(subject),
        stale_token=_stale_token(ids, subject.tokenizer),
    )


def _llama(subject: Subject) -> Library:
    program = shutil.which("llama-tokenize")
    if program is None:
        raise Unavailable("llama-tokenize is not on PATH")
    shipped = min((path.name for path in subject.folder().glob("*.gguf")), default=None)
    (model,) = subject.export("gguf", shipped or gguf.MODEL)
    command = [program, "-m", str(model), "--stdin", "--ids", "--no-escape", "--log-disable"]

    def encode(text: str) -> list[int]:
        ran = subprocess.run(
            command, input=text.encode(), capture_output=True, timeout=_LLAMA_SECONDS
        )
        if ran.returncode:
            raise IsotokError(ran.stderr.decode(errors="replace").strip().rpartition("\n")[2])
        return list(json.loads(ran.stdout))

    # llama-tokenize takes one text a process, and adds an eos token only with a bos token.
    adds_bos = bool(subject.tokenizer.parsed.template.before)
    # A model's own file may pad or respell the vocabulary, so only an export's is compared.
    is_stale = model.name == gguf.MODEL and not gguf.has_tokens(model, subject.tokenizer.parsed)
    return Library(
        "llama-tokenize",
        encode,
        applies_template=adds_bos,
        rounds_scores=True,
        max_texts=60,
        is_excepted=_gets_another_space(subject),
        stale_token=f"{gguf.MODEL} lists other tokens" if is_stale else None,
    )


def _gigatoken(subject: Subject) -> Library:
    module = _installed("gigatoken")
    if not (verdict := runtimes.judge("gigatoken", subject.tokenizer.parsed)).runs:
        raise Unavailable(f"Cannot run in gigatoken with the same ids: {verdict.reason}")
    theirs = module.Tokenizer.from_json((subject.folder() / TOKENIZER).read_bytes())
    version = importlib.metadata.version("gigatoken")
    return Library(version, lambda text: theirs.encode(text).tolist(), applies_template=False)


def _stale_token(exported: Mapping[str, int], tokenizer: Tokenizer) -> str | None:
    """Describes the first token that an export has at another id, or learned one that it lacks."""
    for token, id in exported.items():
        if tokenizer.get_id(token) != id:
            return f"its id {id} is {token!r}, and the tokenizer's is {tokenizer.get_token(id)!r}"
    missing = (token for token in ordinary_tokens(tokenizer.parsed) if token not in exported)
    return next((f"it lacks {token!r}" for token in missing), None)


def _gets_another_space(subject: Subject) -> Callable[[str], bool]:
    """A test for texts to which SentencePiece and llama.cpp add a space, unlike Metaspace."""
    parsed = subject.tokenizer.parsed
    try:
        differs = Settings.of(parsed).spares_leading_space
    except Refusal:
        differs = False
    added = [token.content for token in parsed.added]
    return lambda text: differs and (text.startswith((" ", MARK)) or any(t in text for t in added))


def _installed(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        reason = "not installed" if error.name == name else f"cannot be imported: {error}"
        raise Unavailable(reason) from None


LIBRARIES: dict[str, Callable[[Subject], Library]] = {
    "tokenizers": _tokenizers,
    "transformers": _transformers,
    "tiktoken": _tiktoken,
    "sentencepiece": _sentencepiece,
    "llama.cpp": _llama,
    "gigatoken": _gigatoken,
}
