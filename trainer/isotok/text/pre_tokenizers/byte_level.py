"""ByteLevel: a leading space, the split of GPT-2, and one character for each byte."""

from functools import partial

from isotok.text.normalizers.byte_level import Spell
from isotok.text.normalizers.edges import Prefix
from isotok.text.pre_tokenizers import split
from isotok.text.scanners import Scanned
from isotok.text.splits import PATTERNS
from isotok.text.steps import Step


def build(
    add_prefix_space: bool = True, trim_offsets: bool = True, use_regex: bool = True
) -> list[Step]:
    """The steps of ByteLevel. `trim_offsets` matters only to the post-processor of that name."""
    steps: list[Step] = [Prefix(" ", unless_present=True)] if add_prefix_space else []
    if use_regex:
        steps.append(Scanned("gpt2", partial(split.build, {"Regex": str(PATTERNS["gpt2"])})))
    return [*steps, Spell()]
