"""ByteLevel: a leading space, the split of GPT-2, and one character for each byte."""

from functools import partial

from isotok.text.normalizers.edges import Prefix
from isotok.text.pre_tokenizers import split
from isotok.text.pre_tokenizers.scanned import Scanned
from isotok.text.spelling import Spell
from isotok.text.splits import PATTERNS
from isotok.text.steps import Step


def build(add_prefix_space: bool, trim_offsets: bool, use_regex: bool) -> list[Step]:
    """`trim_offsets` matters only to the post-processor of the same name."""
    steps: list[Step] = [Prefix(" ", unless_present=True)] if add_prefix_space else []
    if use_regex:
        pattern = {"Regex": str(PATTERNS["gpt2"])}
        steps.append(Scanned("gpt2", partial(split.build, pattern, "Isolated", invert=False)))
    return [*steps, Spell()]
