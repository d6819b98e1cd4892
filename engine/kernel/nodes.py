"""The network as the matcher reads it. Nodes hold no matches, so any number of engines can share them.

The layout's subclasses call `set_up`, which compiled is much quicker than a base class's `__init__`.
"""

from __future__ import annotations

from typing import Any

import cython

from .trees import Field, Tree

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *

MOST_CELLS = 240  # in one match: the agenda's keys have room for this many


class Step:
    """A node of the tree that sorts one relation's facts into alpha memories."""

    def set_up(self, children: list[Any], memories: list[Any], columns: list[Any]) -> None:
        self.shape: Tree | None = None  # the fact has the fields that the rest reads
        self.split: Field | None = None  # a `$?`, each of whose widths is tried, longest first
        self.singles_after = 0  # fields for which it must leave room
        self.takes_the_rest = True  # no pattern below has any use for a shorter width
        self.shortest_first = False  # as object patterns have it
        self.test: Tree | None = None
        self.lookup: Field | None = None  # the fact goes on to the step that is filed under this value
        self.by_value: dict[Any, Any] = {}
        self.children = children  # visited last to first
        self.memories = memories  # of the patterns that end here
        self.columns = columns  # at the root, for Python Facts: the keys whose values the network reads
        self.newest = -1  # the highest number of an alpha memory at or below it


class Node:
    """An alpha memory, a join, a negative node, a group's input or a terminal. Its `number` finds its memory.

    The memory of an alpha memory holds entries. Any other holds the tokens that have come from the left.
    """

    def set_up(self, number: Index) -> None:
        self.number = number
        self.successors: list[Any] = []  # visited last to first
        self.key: tuple[Field, ...] = ()  # what its memory is hashed on
        self.columns = self.pairs = NO_COLUMN  # see `hash_on` and `compare_columns`
        self.test: Tree | None = None  # of a join, on a pair from its two sides; otherwise on what arrives
        self.right = -1  # the number of the alpha memory or group input on its right, if it has one
        self.is_first = False  # a join with nothing on its left
        self.is_negative = False  # a token passes it once, if it has no blocker
        self.needs_blocker = False  # `exists`: it passes if it has one
        self.gate: Tree | None = None  # the tests that follow a negative node
        self.is_group = False  # its blockers are tokens
        self.group_join: Node | None = None  # of a group's input: the negative node that it feeds
        self.source: Node | None = None  # of an accumulator node: the start of its own chain of joins
        self.accumulator: Any = None  # makes the state of one of its tallies
        self.operand: Tree | None = None  # the value of a token at the end of that chain
        self.has_cuts = False  # its records may
        self.concerns: Tree | None = None  # of an object pattern's alpha memory: see `instances.Concerns`
        self.is_terminal = False

    def __dealloc__(self) -> None:
        release(self.columns)
        release(self.pairs)

    def hash_on(self, key: tuple[Any, ...]) -> None:
        """A hash is a weighed sum, so the fields can be read in one walk up a token."""
        field: Field
        columns = column = new_columns(len(key))
        up: Index = 0
        for _, position, field in _nearest_first(key):
            column.up, column.slot = field.up - up, field.slot if field.is_column else -1
            column.other, column.weight = position, weight_of(len(key) - 1 - position)
            column, up = column.next, field.up
        release(self.columns)
        self.key, self.columns = key, columns

    def compare_columns(self, pairs: list[Any]) -> None:
        """The tests that a join makes ahead of its `test`, which are the commonest by far.

        Each is a column of the token, a column of the fact on the right, and whether they must be the same.
        """
        left: Field
        columns = column = new_columns(len(pairs))
        up: Index = 0
        for _, position, left in _nearest_first([pair[0] for pair in pairs]):
            right: Field = pairs[position][1]
            column.up, column.slot, column.other = left.up - up, left.slot, right.slot
            column.wanted = pairs[position][2]
            column, up = column.next, left.up
        release(self.pairs)
        self.pairs = columns


def _nearest_first(fields: Any) -> list[Any]:
    ranked = [(cast(Field, field).up, position, field) for position, field in enumerate(fields)]
    if len(ranked) > 1:
        ranked.sort()
    return ranked


class Terminal(Node):
    """One alternative of a rule. Each token in its memory is on the agenda, or has fired."""

    def end_rule(self, rule: Any, size: Index, specificity: Index, logical: Index) -> None:
        if size > MOST_CELLS:
            raise ValueError(f"a match cannot have {size} cells")
        self.is_terminal = True
        self.rule = rule
        self.module, self.auto_focus = str(rule.module), rule.auto_focus
        self.size = size  # cells in a match
        self.specificity = specificity
        self.logical = logical  # how many leading cells support what the rule asserts
        self.variables: dict[str, Field] = {}
        self.bindings: tuple[Field, ...] = ()  # the action's first variables
        self.room = 0  # for those and its others
        self.action: Any = None
        self.salience: Tree | None = None  # where that is no constant
