"""The state of accumulator nodes: one tally for each token that has come to one.

Such a token goes on into the node's own chain of joins, and each token at the end of that is a member of its
tally. While a change is being matched, tallies only note what comes and goes. Afterwards each is recounted
once, so no rule sees a value that is half updated. The value goes downstream in a cell without a fact, as
that cell's `cuts`.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Any

import cython

from .accumulators import Collect, Member, Result
from .elements import Element
from .guard import Guard
from .nodes import Node
from .trees import Frame

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .records import *


class Tally:
    token: Record  # none once it has gone
    entry: Record  # the cell that holds its result; its children are the tokens that have been passed on

    def __init__(self, node: Node) -> None:
        self.node = node
        self.state: Collect | None = None  # without one, every member is counted afresh
        self.result: Result | None = None
        self.log: list[Member] = []  # its members, with some that have gone
        self.counted = self.size = 0  # how much of the log the state has seen; how many members hold
        self.went: list[Member] = []
        self.version = 0
        self.is_stale = self.is_broken = False
        self.culprit: Member | None = None  # the member that it failed on


class Tallies:
    def __init__(self, frame: Frame, guard: Guard) -> None:
        self.frame, self.guard = frame, guard

    def reset(self, pool: Pool) -> None:
        """The matcher has dropped every record."""
        self.pool = pool
        self.by_age: dict[int, Any] = {}  # each token's tally or member
        self.stale: list[tuple[int, int, Tally]] = []  # a heap, in which those upstream come first
        self.doubts: list[tuple[Any, ...]] = []  # see `doubt`
        self.has_work = False

    def open(self, node: Node, token: Record) -> None:
        tally = Tally(node)
        entry = new_entry(self.pool)
        entry.fact = entry.cuts = NOTHING
        entry.child = NO_RECORD
        tally.token, tally.entry = token, entry
        self.by_age[token.age], token.level = tally, TALLIED
        self._touch(tally)

    def enrol(self, node: Node, token: Record) -> None:
        """A token has come to the end of the chain of `node`."""
        member: Member = Member.__new__(Member)
        member.token, member.elements, member.ended = token, [], 0
        member.has_value = member.is_counted = False
        cell = token
        while cell.node != node.number:
            if cell.fact:
                member.elements.insert(0, cast(Element, cell.fact))
            cell = cell.parent
        tally: Tally = self.by_age[cell.age]
        member.tally = tally
        tally.log.append(member)
        tally.size += 1
        self.by_age[token.age], token.level = member, TALLIED
        self._touch(tally)

    def lose(self, token: Record) -> None:
        """The token of a tally or of a member is being discarded, after all that was built on it."""
        owner = self.by_age.pop(token.age)
        tally: Tally
        if type(owner) is Tally:
            tally = owner
            free_entry(self.pool, tally.entry)
            tally.token = tally.entry = NO_RECORD
            if tally.result is not None:
                tally.result.is_withdrawn = True
            return
        member: Member = owner
        tally = member.tally
        member.token, member.tally, member.ended = NO_RECORD, None, tally.version + 1
        tally.size -= 1
        tally.went.append(member)
        self._touch(tally)

    def _touch(self, tally: Tally) -> None:
        if not tally.is_stale:
            tally.is_stale = self.has_work = True
            heappush(self.stale, (tally.node.number, tally.token.age, tally))

    def next_stale(self) -> Tally | None:
        while self.stale:
            tally: Tally = heappop(self.stale)[2]
            tally.is_stale = False
            if tally.token:
                return tally
        return None

    def recount(self, tally: Tally) -> Result | None:
        """What raises gets one more try, as a test does. Then the tally has no value until that is mended."""
        tally.version += 1
        if tally.culprit is not None and not tally.went:
            return None
        failure: BaseException | None = None
        for _ in range(2):
            try:
                result = self._updated(tally)
            except BaseException as error:
                tally.state = None
                if isinstance(error, Exception):
                    failure = failure or error
                else:
                    self.guard.defer(error)
                continue
            tally.is_broken = False
            if failure is not None:
                self.guard.defer(failure)
            return result
        if failure is not None and not tally.is_broken:
            culprit = tally.culprit
            self.doubt(failure, tally.node, tally.token if culprit is None else culprit.token)
        tally.is_broken = True
        return None

    def _updated(self, tally: Tally) -> Result | None:
        member: Member
        went, tally.went, tally.culprit = tally.went, [], None
        if tally.state is None:
            tally.state, tally.counted, went = tally.node.accumulator(), 0, []
        state = cast(Collect, tally.state)
        for member in went:
            if member.is_counted:
                member.is_counted = False
                state.remove(member)
        for member in tally.log[tally.counted :]:
            if not member.ended:
                tally.culprit = member
                if not member.has_value and tally.node.operand is not None:
                    self.frame.left, self.frame.right = member.token, NO_RECORD
                    member.value, member.has_value = tally.node.operand.value(self.frame), True
                member.is_counted = True
                state.add(member)
        if len(tally.log) > 2 * tally.size:  # a new list, since earlier results hold the old one
            tally.log = [each for each in tally.log if not cast(Member, each).ended]
        tally.counted, tally.culprit = len(tally.log), None
        result = Result(tally.log, tally.version)
        return result if state.finish(result) else None

    def keeps_value(self, tally: Tally, result: Result | None) -> bool:
        """If the value is as it was, the tokens downstream stay, and only learn of its new members."""
        old = tally.result
        try:
            if old is None or result is None or not (result.is_known and old == result):
                return False
        except BaseException as error:  # an interrupt, in a user's `__eq__`
            self.guard.defer(error)
            return False
        token = tally.entry.child
        while token:
            token.cuts, token = cast(Borrowed, result), token.entry_next
        tally.entry.cuts, tally.result = cast(Borrowed, result), result
        return True

    def publish(self, tally: Tally, result: Result | None) -> None:
        """No token may hold the result before it."""
        if tally.result is not None:
            tally.result.is_withdrawn = True
        tally.entry.cuts, tally.result = cast(Borrowed, result), result

    def doubt(self, error: BaseException, node: object, token: Record) -> None:
        """Keep an error until the tallies have been recounted.

        A new fact can meet a result that does not count it yet. What raises then is no fault of the rule's.
        """
        facts, results = [], []
        while token:
            if token.fact:
                facts.append(cast(Element, token.fact))
            elif token.cuts:
                results.append(cast(Result, token.cuts))
            token = token.parent
        self.doubts.append((error, node, facts[::-1], results))
        self.has_work = True

    def failures(self) -> list[tuple[Any, ...]]:
        """The errors that stand, each with its node and facts. This ends the work."""
        doubts, self.has_work = self.doubts, False
        if not doubts:
            return doubts
        self.doubts = []
        return [doubt[:3] for doubt in doubts if True not in [result.is_withdrawn for result in doubt[3]]]


def holds_result(token: Record) -> bool:
    while token and (token.fact or not token.cuts):
        token = token.parent
    return token is not NO_RECORD
