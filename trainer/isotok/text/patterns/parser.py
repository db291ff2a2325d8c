"""Parses a pattern into a tree, and refuses syntax that regex engines disagree on."""

from isotok.text import unicode
from isotok.text.patterns import sets
from isotok.text.patterns.reader import Reader
from isotok.text.patterns.tree import (
    Alternation,
    Atomic,
    Chain,
    Look,
    Node,
    OneOf,
    Repeat,
    can_be_empty,
    size,
    walk,
)

MAX_SIZE = 10_000
MAX_SETS = 1_000

_COUNT = r"\{(?:(\d{1,9})|(\d{1,9}),(\d{0,9})|,(\d{1,9}))\}"
# A property that may tell cases apart, or a class with a negation or an intersection inside.
_FOLDED_DIFFERENTLY = r"\\[pP](?!\{[NPZ]\})|\[\^?\]?(?:\\.|[^]\\])*?(?:\\P|\{\^|\[|&&)"
_SIMPLE_COUNTS: dict[str, tuple[int, int | None]] = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def parse(source: str, is_regex: bool, for_tiktoken: bool = False) -> Node:
    parser = _Parser(source, for_tiktoken)
    if len(source) > MAX_SIZE:
        parser.refuse(f"it is longer than {MAX_SIZE:,} characters. Use added tokens for lists.")
    tree = parser.whole() if is_regex else _literal(source)
    if len({node.members.tobytes() for node in walk(tree) if isinstance(node, OneOf)}) > MAX_SETS:
        parser.refuse(f"it names over {MAX_SETS:,} different characters. Put them in a `[class]`.")
    if size(tree) > 2 * MAX_SIZE:
        parser.refuse("its counted groups are too large when written out. Use smaller counts.")
    return tree


def _literal(text: str) -> Node:
    return Chain(tuple(OneOf(unicode.only(character)) for character in text))


class _Parser(Reader):
    """A recursive-descent parser. Its flags are `i` (ignore case) and `m` (a dot matches LF)."""

    def __init__(self, source: str, for_tiktoken: bool) -> None:
        super().__init__(source)
        self._for_tiktoken = for_tiktoken
        self._looks_behind = 0
        self._recent = ""
        """The last few letters read while ignoring case."""

    def whole(self) -> Node:
        tree = self._choice(flags="", depth=0)
        if self.take(r"\)"):
            self.refuse("this `)` closes nothing. Write `\\)` for the character.")
        return tree

    def _choice(self, flags: str, depth: int) -> Node:
        self.check_depth(depth)
        options = [self._chain(flags, depth)]
        while self.take(r"\|"):
            self._recent = ""
            options.append(self._chain(flags, depth))
        return options[0] if len(options) == 1 else Alternation(tuple(options))

    def _chain(self, flags: str, depth: int) -> Node:
        parts: list[Node] = []
        while not (self.is_done or self.sees("|", ")")):
            if self.take(r"\(\?#[^)\\]*\)"):
                continue
            if match := self.take(r"\(\?([im]*)(?:-([im]*))?\)"):
                flags = _switch(flags, match[1], match[2])
                rest = self._choice(flags, depth + 1)
                if parts and isinstance(rest, Alternation):
                    self.refuse(
                        f"regex engines disagree on how far `{match[0]}` reaches. "
                        f"Enclose what it applies to: `{match[0][:-1]}:...)`."
                    )
                parts.append(rest)
            else:
                parts.append(self._repeated(self._atom(flags, depth)))
        return parts[0] if len(parts) == 1 else Chain(tuple(parts))

    def _repeated(self, body: Node) -> Node:
        if match := self.take(r"([?*+])([?+]?)"):
            least, most = _SIMPLE_COUNTS[match[1]]
            manner = match[2]
        elif match := self.take(_COUNT + "([?+]?)"):
            upper, manner = match[1] or match[3] or match[4], match[5]
            least, most = int(match[1] or match[2] or 0), int(upper) if upper else None
            self._check_count(match[0], least, most, is_exact=bool(match[1]))
        else:
            return body
        if self.take(f"[?*+]|{_COUNT}"):
            self.refuse("regex engines read a repeat of a repeat differently. Group the first.")
        if self._for_tiktoken and self._looks_behind and least != most:
            self.refuse("tiktoken needs a look-behind to have a fixed length.")
        if can_be_empty(body) and (most != 1 or isinstance(body, Look)):
            self.refuse(
                "regex engines differ on repeating what can match nothing. "
                "Make the repeated part match at least one character."
            )
        repeat = Repeat(body, least, most, lazy=manner == "?")
        return Atomic(repeat) if manner == "+" else repeat

    def _check_count(self, text: str, least: int, most: int | None, is_exact: bool) -> None:
        count = text[:-1]
        if text.endswith("+"):
            self.refuse(
                f"regex engines read `{text}` differently: possessive in tiktoken and Python, but "
                f"a repeat of a repeat in tokenizers. Write `(?>x{count})` or `(?:x{count})+`."
            )
        if text.endswith("?") and is_exact:
            self.refuse(
                f"regex engines read `{text}` differently: lazy in most, but optional in "
                f"tokenizers. Write `x{count}` or `(?:x{count})?`."
            )
        if most is not None and most < least:
            self.refuse(f"the bounds of `{text}` are the wrong way round.")
        if max(least, most or 0) > MAX_SIZE:
            self.refuse(f"a count may be at most {MAX_SIZE:,}.")

    def _atom(self, flags: str, depth: int) -> Node:
        if self.take(r"\("):
            return self._group(flags, depth + 1)
        if match := self.take(f"[?*+]|{_COUNT}"):
            self.refuse(f"`{match[0]}` has nothing to repeat. Write `\\{match[0]}` for the text.")
        recent, self._recent = self._recent, ""
        if match := self.take(r"[$^]|\\[AzZbBR]"):
            if match[0] in (r"\z", r"\Z"):
                self._check_not_behind(match[0])
            return _shorthand(match[0])
        if self.take(r"\."):
            return OneOf(unicode.EVERYTHING) if "m" in flags else _all_but("\n")
        if self._for_tiktoken and "i" in flags and self.take(f"(?={_FOLDED_DIFFERENTLY})"):
            self.refuse("tiktoken and tokenizers ignore case differently here. Narrow the `(?i)`.")
        if self.take(r"\["):
            return OneOf(sets.read_class(self, "i" in flags, depth + 1))
        found = sets.read_escape(self, in_class=False) if self.take(r"\\") else self.character()
        if not isinstance(found, str):
            return OneOf(found)
        if "i" not in flags:
            return OneOf(unicode.only(found))
        self._recent = recent[-2:] + found
        if sets.has_long_fold(self._recent):
            sets.refuse_long_fold(self)
        return OneOf(sets.with_other_cases(unicode.only(found)))

    def _group(self, flags: str, depth: int) -> Node:
        look = self.take(r"\?(<?)([=!])")
        atomic = not look and self.take(r"\?>")
        if not (look or atomic):
            if match := self.take(r"\?([im]*)(?:-([im]*))?:"):
                flags = _switch(flags, match[1], match[2])
            elif not self.take(r"\?<[A-Za-z_]\w*>") and (match := self.take(r"\?.?")):
                self.refuse(
                    f"regex engines read `({match[0]}` differently. "
                    "Use plain, named, atomic and look-around groups, and the flags `i` and `m`."
                )
        behind = look is not None and look[1] == "<"
        if look and not behind:
            self._check_not_behind(look[0])
        self._looks_behind += behind
        body = self._choice(flags, depth)
        self._looks_behind -= behind
        self.character()
        if look:
            return Look(body, "behind" if behind else "ahead", negated=look[2] == "!")
        return Atomic(body) if atomic else body

    def _check_not_behind(self, text: str) -> None:
        if self._looks_behind:
            self.refuse(f"tokenizers cannot load `{text}` in a look-behind. Move it outside.")


def _switch(flags: str, on: str, off: str | None) -> str:
    return "".join(set(flags + on) - set(off or ""))


def _all_but(characters: str) -> Node:
    return OneOf(unicode.complement(unicode.only(characters)))


def _shorthand(name: str) -> Node:
    """The tree for an anchor or for a line break. `^` and `$` are the ends of a line."""
    anything, word = OneOf(unicode.EVERYTHING), OneOf(unicode.ranges("word"))
    start, end = Look(anything, "behind", True), Look(anything, "ahead", True)
    match name:
        case "^":
            # No line starts after a final newline.
            return Chain((Look(_all_but("\n"), "behind", True), Alternation((start, _not(end)))))
        case "$":
            return Look(_all_but("\n"), "ahead", True)
        case r"\A":
            return start
        case r"\z":
            return end
        case r"\Z":
            return Look(Chain((Repeat(_literal("\n"), 0, 1), end)), "ahead", False)
        case r"\R":
            breaks = OneOf(unicode.only("\n\v\f\r\x85\u2028\u2029"))
            return Atomic(Alternation((_literal("\r\n"), breaks)))
    sides = ((outside, outside != (name == r"\b")) for outside in (False, True))
    return Alternation(
        tuple(Chain((Look(word, "behind", a), Look(word, "ahead", b))) for a, b in sides)
    )


def _not(look: Look) -> Look:
    return Look(look.body, look.direction, not look.negated)
