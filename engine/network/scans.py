"""Generates the loops over a join's two memories. Each has the dead that it meets dropped."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from .checks import Check, Inverse, places, predicates
from .frame import NO_LINK, Cell, Frame, entry_cell
from .nodes import GroupInput, Join, Kind, Needs, Node, Owner
from .sweep import tidy

TOLERATED = 5  # dead items in a bucket: stepping over a few costs less than dropping them


def left_needs(node: Node) -> list[Needs]:
    """The optional slots that a match must have to enter `node`, less those that it is sure to have."""
    if not any(node.needs):
        return []
    certain = frozenset.intersection(*node.parent.needs) if node.parent else frozenset()
    return [frozenset(need for need in needs if need[0] < len(node.chain)) - certain for needs in node.needs]


def _right_needs(join: Join) -> list[Needs]:
    if join.end is None or not any(join.needs):
        return []
    certain = {slot for _, _, slot in frozenset.intersection(*join.end.needs)}
    return [
        frozenset(need for need in needs if need[0] == join.level and need[2] not in certain)
        for needs in join.needs
    ]


def _hoist(frame: Frame, join: Join, from_left: bool) -> None:
    """Read ahead of a loop what its checks need of the side that stays the same, where that is safe."""
    if join.checks and not any(_right_needs(join)):
        for place in places(join.checks):
            if (place.level < join.level) == from_left:
                frame.read(place)


def matching(frame: Frame, join: Join) -> AbstractContextManager[Frame]:
    """The block for a match and a fact that pass the join's checks."""
    complete = frame.has(_right_needs(join))
    # An inequality seldom fails, so it goes last. But a test could tell.
    first = [] if predicates(join.checks) else [check for check in join.checks if type(check) is not Inverse]
    if complete or 0 < len(first) < len(join.checks):
        return _matching_in_steps(frame, join, complete, first)
    return frame.when(frame.passes(join.checks, join))


@contextmanager
def _matching_in_steps(frame: Frame, join: Join, complete: str | None, first: list[Check]) -> Iterator[Frame]:
    rest = [check for check in join.checks if check not in first]
    with (
        frame.when(complete) as whole,
        whole.when(whole.passes(first, join)) as likely,
        likely.when(likely.passes(rest, join)) as matched,
    ):
        yield matched


def _tidy_up(frame: Frame, owner: Owner, key: str, bucket: str, dead: str, partly: bool) -> None:
    """A loop that sees a bucket only `partly` must earn a whole pass."""
    earned = f" and {dead} * {dead} * 8 > len({bucket})" * partly
    routine = frame.source.ref(frame.network.routines.get(tidy, owner, partly))
    frame.source.line(f"if {dead} > {TOLERATED}{earned}: {routine}.call({key}, {bucket})")


@contextmanager
def waiting(frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, str, str]]:
    """Loop over a left memory, newest first, skipping gates that have a blocker. Yields gate and link."""
    source = frame.source
    owner = join.end if join.end and frame.network.thrift.borrows(join) else join
    bucket = frame.bucket(owner.memory, key)
    with frame.within(f"if {bucket}") as inner:
        _hoist(inner, join, from_left=False)
        entry = inner.cells.get(join.level)
        item, dead = source.local(), source.local()
        match = source.local() if join.is_gated else item
        if owner is join:
            link = inner.hold(match, join)
        else:
            link, inner.held = NO_LINK, None
            inner.name_cells(join.chain, [item])
        if entry:
            inner.cells[join.level] = entry
        if live := inner.is_live(join, link):
            source.line(f"{dead} = 0")
        with source.block(f"for {item} in {bucket}.__reversed__()"):
            if join.is_gated:
                source.line(f"if {item}[0] is {'' if join.kind is Kind.NOT else 'not '}None: continue")
                source.line(f"{match} = {item}[2]")
            with inner.when(live) as alive:
                yield alive, item, link
            if live:
                source.line(f"else: {dead} += 1")
        if live:
            _tidy_up(frame, owner, key, bucket, dead, partly=False)


@contextmanager
def entries(frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, Cell]]:
    """Loop over what matches in a right memory, oldest first: facts, or a group's inner matches."""
    source, owner = frame.source, join.end or join.group
    assert owner
    if join.end:
        frame.network.thrift.need(join.end)
    bucket = frame.bucket(owner.memory, key)
    with frame.within(f"if {bucket}") as inner:
        item, dead = source.local(), source.local()
        if isinstance(owner, GroupInput):
            entry = Cell(inner.hold(item, owner))
            live = inner.is_live(owner, entry.name)
        else:
            _hoist(inner, join, from_left=True)
            entry = inner.cells[join.level] = entry_cell(item, owner)
            live = (
                "" if entry.lasting else f"{entry.element}.{'present' if join.is_gated else frame.flag(join)}"
            )
        if live:
            source.line(f"{dead} = 0")
        with source.block(f"for {item} in {bucket}"):
            with inner.when(live) as alive, matching(alive, join) as matched:
                yield matched, entry
            if live:
                source.line(f"else: {dead} += 1")
        if live:
            _tidy_up(frame, owner, key, bucket, dead, partly=join.is_gated)
