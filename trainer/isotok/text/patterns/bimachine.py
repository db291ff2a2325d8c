"""Compiles splits to a bimachine: a transducer that reads backward, and one that reads forward.

The backward transducer notes at each character what matters about the text from there on. The
forward transducer reads those notes, and says where words start. Between them they do what
backtracking and look-ahead do, in two table look-ups for each character.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import starmap
from typing import NamedTuple

import numpy as np

from isotok.text.patterns.alphabet import Alphabet
from isotok.text.patterns.graph import ACCEPT, ENDED, FAILED, Graph
from isotok.text.patterns.transducer import (
    NotCompilableError,
    Numbering,
    Table,
    Transducer,
    distinct_rows,
    rows_as_bytes,
)
from isotok.text.patterns.tree import Node, can_be_empty
from isotok.text.unicode import Flags

STARTS, DROPPED = 1, 2
"""The forward transducer's outputs: a word or a dropped stretch starts here; this is dropped."""

# These limits keep a compilation under about a quarter of a second, whether it succeeds or not.
_MOST_VERTEX_VISITS = 600_000
_MOST_ENTRIES = 250_000

_Note = tuple[bytes, int, bool]
"""The outcomes of the takes at a character, its context, and whether it starts a text."""


class Rule(NamedTuple):
    """One split, with the arguments of the `Split` pre-tokenizer."""

    tree: Node
    behavior: str
    invert: bool = False

    @property
    def joins(self) -> Flags:
        """Whether two neighbouring stretches are in one word, by whether each is a match."""
        return np.array([[self._joins(a, b) for b in (False, True)] for a in (False, True)])

    def _joins(self, left_matched: bool, right_matched: bool) -> bool:
        left, right = left_matched != self.invert, right_matched != self.invert
        return {
            "MergedWithPrevious": right and not left,
            "MergedWithNext": left and not right,
            "Contiguous": left == right,
        }.get(self.behavior, False)


class Bimachine(NamedTuple):
    """A character's symbol is twice its class, plus 1 if the character starts a text."""

    backward: Transducer
    forward: Transducer

    @staticmethod
    def of(rules: Sequence[Rule], alphabet: Alphabet) -> Bimachine:
        """The bimachine that applies each split to the words of the split before it.

        Raises:
            NotCompilableError: If there is no such bimachine of a practical size.
        """
        return reduce(_compose, (_compile(rule, alphabet) for rule in rules))

    def safe_cuts(self) -> Flags:
        """For each two classes, whether a text may be cut between them with no word changed.

        That is so if marking the second character as the start of a text changes no output, and no
        state beyond the two characters, whatever states the transducers arrive in.
        """
        (states, notes), (targets, outputs) = self
        classes = states.shape[1] // 2
        safe = np.ones((classes, classes), np.bool_)
        for kind in range(classes):
            both = slice(2 * kind, 2 * kind + 2)
            for row in {*map(tuple, np.hstack([states[:, both], notes[:, both]]).tolist())}:
                uncut, cut = (
                    np.vstack(
                        [
                            states[state],
                            outputs[:, notes[state]],
                            outputs[targets[:, notes[state]], note],
                            targets[targets[:, notes[state]], note],
                        ]
                    )
                    for state, note in (row[::2], row[1::2])
                )
                safe[:, kind] &= (uncut == cut).all(0).reshape(classes, 2).all(1)
        return safe

    def minimized(self) -> Bimachine:
        """The same bimachine, with no two states and no two notes that mean the same."""
        targets, outputs = self.forward.minimized()
        notes, firsts = distinct_rows(np.concatenate([targets, outputs]).T)
        backward = Transducer(self.backward.targets, notes[self.backward.outputs])
        return Bimachine(backward.minimized(), Transducer(targets[:, firsts], outputs[:, firsts]))


def _compile(rule: Rule, alphabet: Alphabet) -> Bimachine:
    if can_be_empty(rule.tree) and rule.behavior not in ("Isolated", "Removed"):
        raise NotCompilableError
    graph = Graph(rule.tree, alphabet)
    notes = Numbering[_Note]()

    def backward_row(later: bytes) -> tuple[list[bytes], list[int]]:
        targets, outputs = [], []
        for takes, context in zip(graph.step_back(later), graph.contexts, strict=True):
            targets += [takes, graph.at_end]
            outputs += [notes((takes, context, False)), notes((takes, context, True))]
        return targets, outputs

    backward = Transducer.explore(graph.at_end, backward_row, _MOST_VERTEX_VISITS // len(graph))
    return Bimachine(backward, _forward(rule, graph, notes.values)).minimized()


def _forward(rule: Rule, graph: Graph, notes: Sequence[_Note]) -> Transducer:
    """A state is the vertex that a match has reached, or `ENDED` between matches, and a context."""
    _, contexts, starts = zip(*notes, strict=True)
    starts_text = np.array(starts)
    joins = rule.joins
    drops = np.array(
        [rule.behavior == "Removed" and is_match != rule.invert for is_match in (0, 1)]
    )

    @cache
    def moves_after(context: int) -> Table:
        places = ((takes, graph.no_context if starts else context) for takes, _, starts in notes)
        outcomes = np.frombuffer(b"".join(starmap(graph.outcomes, places)), np.uint8)
        return graph.moves(outcomes.reshape(len(notes), -1).T)

    def row_of(state: tuple[int, int]) -> tuple[Iterable[tuple[int, int]], list[int]]:
        vertex, moves = state[0], moves_after(state[1])
        was_matching = vertex != ENDED
        own, fresh = moves[vertex if was_matching else ACCEPT], moves[graph.start]
        goes_on = (own >= 0) & ~starts_text
        following = np.where(goes_on, own, np.maximum(fresh, ENDED))
        matching = (following != ENDED).astype(np.intp)
        # An empty match ends the stretch before it, as any match does.
        changes = ~goes_on & ((fresh != FAILED) | was_matching)
        starts_word = starts_text | (changes & ~joins[int(was_matching)][matching])
        outputs = np.where(starts_word, STARTS, 0) | np.where(drops[matching], DROPPED, 0)
        return zip(following.tolist(), contexts, strict=True), outputs.tolist()

    return Transducer.explore((ACCEPT, graph.no_context), row_of, _MOST_ENTRIES // len(notes))


def _compose(first: Bimachine, second: Bimachine) -> Bimachine:
    """The bimachine that runs `second` on each word of `first`.

    The second backward transducer needs the starts of the first split's words. Those depend on the
    first forward state, which is unknown while reading backward. So the new backward state holds a
    second backward state for each first forward state, and the new notes do likewise.
    """
    unmarked = np.arange(first.backward.targets.shape[1])[:, None] & ~1
    notes = Numbering[tuple[int, bytes]]()

    def backward_row(state: tuple[int, bytes]) -> tuple[list[tuple[int, bytes]], list[int]]:
        own_targets, own_notes = (table[state[0]] for table in first.backward)
        following, outputs = (table[:, own_notes].T for table in first.forward)
        entries = np.frombuffer(state[1], np.int32)[following], unmarked | outputs & STARTS
        targets, written = (rows_as_bytes(table[entries]) for table in second.backward)
        return (
            list(zip(own_targets.tolist(), targets, strict=True)),
            list(map(notes, zip(own_notes.tolist(), written, strict=True))),
        )

    at_end = np.zeros(len(first.forward.targets), np.int32)
    most_states = _MOST_ENTRIES // (len(at_end) * len(unmarked))
    backward = Transducer.explore((0, at_end.tobytes()), backward_row, most_states)
    first_notes = np.array([note for note, _ in notes.values])
    second_notes = np.array([np.frombuffer(each, np.int32) for _, each in notes.values])

    def forward_row(state: tuple[int, int]) -> tuple[list[tuple[int, int]], list[int]]:
        one, other = (state[0], first_notes), (state[1], second_notes[:, state[0]])
        targets = first.forward.targets[one].tolist(), second.forward.targets[other].tolist()
        outputs = first.forward.outputs[one] | second.forward.outputs[other]
        return list(zip(*targets, strict=True)), outputs.tolist()

    forward = Transducer.explore((0, 0), forward_row, _MOST_ENTRIES // len(notes.values))
    return Bimachine(backward, forward).minimized()
