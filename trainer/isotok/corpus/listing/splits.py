"""Refuses a folder that holds a dataset's test data beside its training data."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from isotok.config.corpus_formats import format_by_extension
from isotok.errors import InputError
from isotok.storage import File

# The words by which the hub tells splits apart, in the name of a file or a folder.
_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing)?)|(?P<validation>validation|valid|val|dev)"
    r"|(?P<test>test(?:ing)?|eval(?:uation)?))(?![a-z])",
    re.IGNORECASE,
)
_PARTS_LISTED = 12


def refuse_mixed(files: list[File], root: str) -> None:
    """Refuse files that are named for splits, if one split is for training and another is not."""
    by_split = defaultdict(list)
    for file in files:
        # In a folder of articles, "train" and "test" are only words of their titles.
        if (match := _SPLIT.search(file.path, len(root))) and " " not in file.path[len(root) :]:
            by_split[match.lastgroup].append(file.path)
    if "train" not in by_split or len(by_split) == 1:
        return
    named = [path for paths in by_split.values() for path in paths]
    data = [file for file in files if format_by_extension(file.path)] or files
    # A text or JSON file may be one article, so such names count only if they are the rule.
    are_tables = all(format_by_extension(path) not in (None, "text", "json") for path in named)
    if are_tables or 2 * len(named) > len(data):
        order = [name for name in _SPLIT.groupindex if name in by_split]
        raise several_parts(root, "splits", [_glob_of(by_split[name], root) for name in order])


def several_parts(folder: str, kind: str, paths: Sequence[str]) -> InputError:
    more = ", ..." if len(paths) > _PARTS_LISTED else ""
    return InputError(
        f"{folder} holds several {kind} of a dataset: {', '.join(paths[:_PARTS_LISTED])}{more}. "
        "Give the one that you want as the path. To read several, list each as a source."
    )


def _glob_of(paths: list[str], root: str) -> str:
    """A path or glob for the files of one split."""
    if len(paths) == 1:
        return paths[0]
    shared = os.path.commonprefix(paths)  # noqa: RUF071 (a glob may end inside a name)
    match = _SPLIT.search(paths[0], len(root))
    assert match is not None
    is_folder = "/" in paths[0][match.end() :]
    if len(shared) <= match.end():
        return f"{shared.rpartition('/')[0]}/**/*{match[0]}*"
    if is_folder and (end := shared.find("/", match.end())) > 0:
        return shared[:end]
    return shared[: match.end() + 1] + "*"
