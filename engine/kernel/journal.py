"""The raw record of a run. Generated code appends to it directly, so recording needs no listener.

It notes when each match is made, and when each fact or passage ends. When a match died follows from those,
and is worked out only if someone looks: see `inspection.recording.stretch`.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

from ..source import Source

if TYPE_CHECKING:
    from .activation import Activation
    from .agenda import Match

PAGE_SIZE = 6000  # entries: few enough to be read within one step's time


class Order(NamedTuple):
    """What decides, from here on, which activation is next."""

    strategy: str
    focus: tuple[str, ...]  # the top is last


class Removed(NamedTuple):
    """Matches that were taken off the agenda, though they may still hold."""

    matches: list[Match]


class Journal:
    def __init__(self, turn_page: Callable[[], None], renew: Callable[[dict[int, Match]], None]) -> None:
        self.turn_page = turn_page  # empties the three lists; called only between firings
        self.renew = renew  # pending matches, given by id, have been replaced with copies
        # A plain tuple is a match that starts to fire. An Element's first entry asserts it and its second
        # retracts it. A list is a passage that closed, and a string is output.
        self.changes: list[Any] = []
        self.matches: list[Match] = []  # as they are made
        self.marks: list[int] = []  # how many matches there were at the start of each firing
        self.activations: dict[int, Activation] = {}  # by id of match, where a lot or salience may differ

    def requeue(self, activation: Activation) -> None:
        """An activation that was removed is going back. The past keeps its old match and salience."""
        self.activations[id(activation.match)] = copy(activation)
        activation.match = (*activation.match,)
        self.activations[id(activation.match)] = activation
        self.matches.append(activation.match)

    def emit_firing(self, source: Source, match: str) -> None:
        changes, matches = source.ref(self.changes), source.ref(self.matches)
        source.line(f"if len({changes}) + len({matches}) > {PAGE_SIZE}: {source.ref(self.turn_page)}()")
        source.line(f"{changes}.append({match}); {source.ref(self.marks)}.append(len({matches}))")
