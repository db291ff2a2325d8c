"""UnicodeScripts: a word ends where the script changes."""

from functools import cache

from isotok.text import unicode
from isotok.text.patterns import Pattern
from isotok.text.patterns.tree import Chain, Choice, OneOf, Repeat
from isotok.text.pre_tokenizers.split import Split
from isotok.text.steps import Step


@cache
def build() -> tuple[Step, ...]:
    """Spaces and unknown characters join the word before them, and are dropped if there is none."""
    scripts = [unicode.as_ranges(bounds) for bounds in unicode.table("split_scripts")]
    neutral = unicode.complement(unicode.union(*scripts))
    words = (
        Chain((OneOf(script), Repeat(OneOf(unicode.union(script, neutral)), 0, None)))
        for script in scripts
    )
    return (Split(Pattern("UnicodeScripts", Choice(tuple(words))), "Removed", invert=True),)
