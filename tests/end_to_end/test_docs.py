"""Runs every example in README.md and the pages under docs/, and follows their links.

A page's fenced blocks run from top to bottom, in a new folder that holds `configs/`, `jobs/` and
`data/` (`a.txt`, `b.txt`, and `docs.jsonl` with `text` and `lang`; see tests/helpers/corpora.py).

    sh          Commands. All must succeed.
    console     Commands after "$ ", each followed by its stdout. "..." matches anything.
    python      Code. A page's blocks share their names.
    pycon       The same, as a doctest.
    yaml        A config. It is trained, with `corpus: data` and a small size if it has none.
                If its first line is a comment with a file name, it is only checked and saved.
    text, json  Not run.

HTML comments on the lines just above a block change that:

    <!-- setup: COMMANDS -->     First run this in a shell, to make the files that the block names.
    <!-- file: NAME -->          Save the block, of any language, under this name.
    <!-- exit: 2 -->             Each command ends with this code. A console block shows stderr.
    <!-- shows: stderr -->       A console block shows stderr, though its commands succeed.
    <!-- needs: MARKER -->       Run it only in the tests with this pytest marker, such as hub.
    <!-- tested by: PATH -->     This file runs it, because it cannot run here (a cluster, an
                                 install). A yaml block is still checked against the schema.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from isotok.config import load, yaml_text
from tests.helpers import corpora
from tests.helpers.command_line import Outcome, call

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
INDEX = ROOT / "docs/README.md"

_BLOCK = re.compile(r"^((?:<!--.*-->\n+)*)```(.*)\n((?:.*\n)*?)```$", re.M)
_DIRECTIVES = {"setup", "file", "exit", "shows", "needs", "tested by"}
_LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@dataclass
class Block:
    place: str
    language: str
    text: str
    directives: dict[str, str]


def blocks_of(page):
    text = page.read_text("utf-8")
    for match in _BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(2)) + 1
        directives = dict(re.findall(r"<!-- ([a-z ]+): (.*) -->", match[1]))
        yield Block(f"{page.name}, line {line}", match[2].strip(), match[3], directives)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def runs():
    for page in PAGES:
        yield pytest.param(page, None, id=name_of(page))
        for marker in sorted({block.directives.get("needs") for block in blocks_of(page)} - {None}):
            marks = getattr(pytest.mark, marker)
            yield pytest.param(page, marker, id=f"{name_of(page)}-{marker}", marks=marks)


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize(("page", "marker"), list(runs()))
def test_the_examples_work(page, marker, tmp_path, monkeypatch):
    corpora.write_sample_data(tmp_path / "data")
    for folder in [*ROOT.glob("configs"), *ROOT.glob("jobs")]:
        shutil.copytree(folder, tmp_path / folder.name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    names = {}
    for block in blocks_of(page):
        if block.directives.get("needs") in (None, marker):
            try:
                run_block(block, names)
            except Exception as error:
                error.add_note(f"in the block at {block.place}")
                raise


def prose_of(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def links_of(page):
    """The file and the anchor of each link, but for those to the web."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors_of(page):
    """As GitHub makes them. A comment in a fenced block is no heading."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def broken_links(page):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchors_of(path).count(anchor) != 1)
    ]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_no_block_is_missed_and_every_link_leads_somewhere(page):
    assert "```" not in prose_of(page), "a fence must start its line"
    assert broken_links(page) == []


def test_a_missing_page_and_a_missing_or_ambiguous_anchor_are_broken_links(tmp_path):
    page = tmp_path / "page.md"
    headings = "# The `top`\n## Twice\n## Twice\n```sh\n# Comment\n```\n"
    page.write_text(f"{headings}[a](#the-top) [b](gone.md) [c](#twice) [d](page.md#comment)")
    assert broken_links(page) == ["gone.md#", "page.md#twice", "page.md#comment"]


def test_the_index_leads_to_every_page():
    linked = {path for path, _ in links_of(INDEX)}
    assert set(PAGES) - linked == {ROOT / "README.md", INDEX}


def test_every_page_that_the_code_names_exists():
    python = (f"{folder}/**/*.py" for folder in ("trainer", "tests", "benchmarks", "scripts"))
    for pattern in (*python, "core/**/*.[ch]pp", "configs/*.*", "jobs/*", "Makefile", ".ci/run"):
        for path in ROOT.glob(pattern):
            for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text("utf-8")):
                assert (ROOT / name).is_file(), f"{path} names {name}"


def test_the_reference_lists_every_command():
    commands = re.findall(r"^  (\w+) ", call("--help").out.partition("Commands:")[2], re.M)
    rows = re.findall(r"^\| (`.*?) \|", prose_of(ROOT / "docs/reference/commands.md"), re.M)
    assert "train" in commands
    assert set(commands) <= set(re.findall(r"`(\w+)", " ".join(rows)))


def run_block(block, names):
    directives = block.directives
    assert directives.keys() <= _DIRECTIVES
    code = int(directives.get("exit", 0))
    if "setup" in directives:
        run_shell(directives["setup"], 0)
    if "file" in directives:
        save(directives["file"], block.text)
    elif block.language == "yaml":
        run_config(block, code)
    elif "tested by" not in directives:
        run_code(block, names, code)
    if "tested by" in directives:
        assert (ROOT / directives["tested by"]).is_file()


def run_code(block, names, code):
    match block.language:
        case "sh":
            scripts = block.text.replace("\\\n", "").splitlines()
            is_plain = all(plain_arguments(line) is not None for line in scripts if line)
            for script in filter(None, scripts) if is_plain else [block.text]:
                run_shell(script, code)
        case "console":
            assert block.text.startswith("$ ")
            for step in re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.M)[1:]:
                command, _, shown = step.partition("\n")
                outcome = run_shell(command, code)
                shows_stderr = code or block.directives.get("shows") == "stderr"
                printed = outcome.err if shows_stderr else outcome.out
                assert doctest.OutputChecker().check_output(shown, printed, _LOOSELY), printed
        case "python":
            exec(compile(block.text, block.place, "exec"), names)
        case "pycon":
            test = doctest.DocTestParser().get_doctest(block.text, names, block.place, None, 0)
            assert not doctest.DocTestRunner(optionflags=_LOOSELY).run(test, clear_globs=False)[0]
            names.update(test.globs)
        case language:
            assert language in ("text", "json")


def run_config(block, code):
    keys = yaml_text.parse(block.text, str).data
    defaults = {"corpus": "data"} | ({} if "extend" in keys else {"vocab_size": 1000})
    overrides = [f"{key}={value}" for key, value in defaults.items() if key not in keys]
    named = re.match(r"# (\S+\.ya?ml)\n", block.text)
    path = save(named[1] if named else "example.yaml", block.text)
    if named or "tested by" in block.directives:
        load(path, overrides)
    else:
        overrides += ["output=example-output"] * ("output" not in keys)
        call("train", path, *(f"--set={override}" for override in overrides), expect=code)


def run_shell(script, code):
    if (arguments := plain_arguments(script)) is not None:
        return call(*arguments, expect=code)
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert ran.returncode == code, ran.stderr
    return Outcome(ran.returncode, ran.stdout, ran.stderr)


def plain_arguments(script):
    """The arguments of an `isotok` command that needs no shell, and so no new process."""
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"|\s#.*""", "", script)
    if not script.startswith("isotok ") or re.search(r"""[|&;<>()$`*?{\n~'"]""", unquoted):
        return None
    return shlex.split(script, comments=True)[1:]


def save(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path
