"""Runs every example in README.md and the pages under docs/.

A page's fenced blocks run from top to bottom, in a new folder that holds `configs/`, `jobs/` and
`data/` (`a.txt`, `b.txt`, and `docs.jsonl` with `text` and `lang`; see tests/corpora.py).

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
from tests import corpora
from tests.command_line import Outcome, call

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])

_BLOCK = re.compile(r"^((?:<!--.*-->\n+)*)```(.*)\n((?:.*\n)*?)```$", re.M)
_DIRECTIVES = {"setup", "file", "exit", "needs", "tested by"}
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


def runs():
    for page in PAGES:
        yield pytest.param(page, None, id=page.name)
        for marker in sorted({block.directives.get("needs") for block in blocks_of(page)} - {None}):
            marks = getattr(pytest.mark, marker)
            yield pytest.param(page, marker, id=f"{page.name}-{marker}", marks=marks)


@pytest.mark.filterwarnings("ignore::isotok.IsotokWarning")
@pytest.mark.parametrize(("page", "marker"), list(runs()))
def test_the_examples_work(page, marker, tmp_path, monkeypatch):
    corpora.write_sample_data(tmp_path / "data")
    for folder in [*ROOT.glob("configs"), *ROOT.glob("jobs")]:
        shutil.copytree(folder, tmp_path / folder.name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for block in blocks_of(page):
        if block.directives.get("needs") in (None, marker):
            try:
                run_block(block, names)
            except Exception as error:
                error.add_note(f"in the block at {block.place}")
                raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_is_missed_and_every_link_leads_somewhere(page):
    text = page.read_text("utf-8")
    prose = _BLOCK.sub("", text)
    assert "```" not in prose, "a fence must start its line"
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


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
                printed = outcome.err if code else outcome.out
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
