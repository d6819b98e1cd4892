"""Generates the loops over a join's two memories. Each has the dead that it meets dropped."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from defrule.network.checks import Place, places
from defrule.network.frame import Cell, Frame, entry_cell
from defrule.network.nodes import End, GroupInput, Join, Kind, Needs, Node
from defrule.network.sweep import tidy

TOLERATED = 5  # dead items in a bucket: stepping over a few costs less than dropping them


def left_needs(node: Node) -> list[Needs]:
    """The optional slots that a match must have to enter `node`, less those that it is sure to have."""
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


def _hoistable(join: Join) -> list[Place]:
    """The places that a loop's checks read, where it is safe to read them ahead of the loop."""
    return [] if any(_right_needs(join)) else list(places(join.checks))


@contextmanager
def matching(frame: Frame, join: Join) -> Iterator[Frame]:
    """The block for a match and a fact that pass the join's checks."""
    with (
        frame.when(frame.has(_right_needs(join))) as complete,
        complete.when(complete.passes(join.checks, join)) as matched,
    ):
        yield matched


@contextmanager
def _bucket(
    frame: Frame, owner: Join | End | GroupInput, key: str, partly: bool
) -> Iterator[tuple[str, str]]:
    """Yields the bucket and its count of the dead. A loop that sees it `partly` must earn a whole pass."""
    source = frame.source
    bucket, dead = source.local(), source.local()
    source.line(f"{bucket} = {source.ref(owner.memory)}.get({key})")
    with source.block(f"if {bucket}"):
        source.line(f"{dead} = 0")
        yield bucket, dead
        earned = f" and {dead} * {dead} * 8 > len({bucket})" * partly
        routine = frame.network.routines.get(tidy, owner)
        source.line(f"if {dead} > {TOLERATED}{earned}: {source.ref(routine)}.call({key}, {bucket})")


@contextmanager
def waiting(frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, str, str]]:
    """Loop over a left memory, newest first, skipping gates that have a blocker. Yields gate and link."""
    source = frame.source
    gate, link, inner = source.local(), source.local(), frame.fork()
    lender = join.end if frame.network.thrift.borrows(join) else None
    with _bucket(frame, lender or join, key, partly=False) as (bucket, dead):
        inner.arguments(place for place in _hoistable(join) if place.level == join.level)
        cells = ", ".join(inner.name_cells(join.chain) + [link] * (lender is None))
        with source.block(f"for {gate if join.is_gated else cells} in {bucket}.__reversed__()"):
            if join.is_gated:
                source.line(f"if {gate}[0] is {'' if join.kind is Kind.NOT else 'not '}None: continue")
                source.line(f"_, _, {cells} = {gate}")
            with source.block(f"if {inner.is_live(join, link)}"):
                yield inner, gate, link
            source.line(f"else: {dead} += 1")


@contextmanager
def entries(frame: Frame, join: Join, key: str) -> Iterator[tuple[Frame, Cell]]:
    """Loop over what matches in a right memory, oldest first: facts, or a group's inner matches."""
    source, owner, inner = frame.source, join.end or join.group, frame.fork()
    assert owner
    if join.end:
        frame.network.thrift.need(join.end)
    with _bucket(frame, owner, key, partly=join.is_gated) as (bucket, dead):
        if isinstance(owner, GroupInput):
            entry = Cell(source.local())
            target = ", ".join([*inner.name_cells(owner.chain), entry.name])
            live = inner.is_live(owner, entry.name)
        else:
            inner.arguments(place for place in _hoistable(join) if place.level < join.level)
            entry = inner.cells[join.level] = entry_cell(source.local(), owner)
            target = entry.name
            live = f"{entry.element}.{'present' if join.is_gated else frame.flag(join)}"
        with source.block(f"for {target} in {bucket}"):
            with source.block(f"if {live}"), matching(inner, join) as matched:
                yield matched, entry
            source.line(f"else: {dead} += 1")
