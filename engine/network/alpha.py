"""Generates the walk of a new fact through its relation's tree."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, groupby
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Relation
from ..source import Source
from . import beta, links
from .checks import OWN, Check, Length, Place, places
from .frame import Cell, Frame
from .nodes import End, Fit, GroupInput, Join, Needs, Step, element_in
from .patterns import Split
from .routines import Function, Routine

if TYPE_CHECKING:
    from .network import Network

MAX_DEPTH = 6  # steps nested in one function
FUSED_BY_AN_ACTION = 5  # blocks that an action may have opened, of those that Python allows
LARGEST_WALK = 4000  # bytes of code that are worth copying into an action
MAX_COMPARED = 3  # literals tried in turn; more go through a dict
MIN_RULED = 3  # memories that make it worth watching for the only fact of a first pattern to go
_fit_serials = count(1)


Way = frozenset[End | Step]


def towards(ends: Sequence[End]) -> Way:
    """Some ends, and the steps that lead to them."""
    return frozenset([*ends, *(step for end in ends for step in end.step.path())])


def enter(network: Network, relation: Relation) -> Function:
    """The function by which the network sees a fact come."""
    source = Source("element")
    network.routines.count_calls(source)
    _write_entry(Frame(network, source), relation, "element")
    return source.function()


def offer(network: Network, source: Source, relation: Relation, element: str, known: dict[Any, str]) -> None:
    """The same within a hot function, which may have read some of the fact already."""
    routine = relation.enter
    network.routines.note_call(routine)
    if routine.is_hot and routine.size < LARGEST_WALK and source.line_number < beta.MOST_LINES:
        frame = Frame(network, source)
        frame.known, frame.fused = known, FUSED_BY_AN_ACTION
        _write_entry(frame, relation, element)
    else:
        source.line(f"enter = {source.ref(routine)}.call; enter({element})")


def _write_entry(frame: Frame, relation: Relation, element: str) -> None:
    source = frame.source
    frame.resolve(source.ref(relation.searches))
    source.line(f"{element}.present = True")
    if journal := frame.network.journal:
        source.line(f"{source.ref(journal.changes)}.append({element})")
    if tree := frame.network.layout.trees.get(relation):
        frame.cells[OWN] = Cell(element)
        _TreeWriter(frame.network, relation, source, None, True).passed(frame, tree, 0)


def walk(
    network: Network, step: Step, relation: Relation, only: Way | None = None, offers: bool = True
) -> Function:
    """The function for a fact that has passed `step`. It may go `only` one way, and only be stored."""
    frame = _frame(network, step)
    _TreeWriter(network, relation, frame.source, only, offers).passed(frame, step, 0)
    return frame.source.function()


def _attempt(network: Network, step: Step, relation: Relation) -> Function:
    """The function for a fact that has come as far as `step`."""
    assert step.parent
    frame = _frame(network, step.parent)
    _TreeWriter(network, relation, frame.source, None, True).attempt(frame, [step], 0)
    return frame.source.function()


def _frame(network: Network, step: Step) -> Frame:
    cuts = [f"cut{n}" for n in range(1, step.splits + 1)]
    frame = Frame(network, Source("element", *cuts))
    frame.cells[OWN] = Cell("element")
    frame.known.update({("element", n): cut for n, cut in enumerate(cuts, 1)})
    return frame


@dataclass
class _TreeWriter:
    network: Network
    relation: Relation
    source: Source
    only: Way | None
    offers: bool

    def passed(self, frame: Frame, step: Step, depth: int) -> None:
        if depth >= MAX_DEPTH:
            self.source.line(f"{self.source.ref(self._routine(step))}.call({_arguments(frame, step)})")
            return
        for end in step.ends.values():
            if self.only is None or end in self.only:
                self._end(frame, end)
        # What late rules add is called from a list, or this function would grow and be compiled with each.
        for late, children in groupby(reversed(self._children(step)), lambda child: child.late):
            if late and self.only is None:
                routines = [self.network.routines.get(_attempt, child, self.relation) for child in children]
                call = f"routine.call({_arguments(frame, step)})"
                self.source.line(f"for routine in {self.source.ref(routines)}: {call}")
            else:
                self.attempt(frame, children, depth)

    def attempt(self, frame: Frame, steps: Iterable[Step], depth: int) -> None:
        """Neighbours often ask the same of a fact's shape. In one block, they also share what they read."""
        for (lengths, slots), group in groupby(steps, self._shape_needed):
            children = list(group)
            guards = [frame.has([slots]), frame.passes(lengths, children[0])]
            with frame.when(" and ".join(filter(None, guards))) as inner:
                for child in children:
                    self._try(inner, child, depth + 1)

    def _children(self, step: Step) -> list[Step]:
        if self.only is not None and len(self.only) < len(step.children):
            children = (each for each in self.only if isinstance(each, Step) and each.parent is step)
            return sorted(children, key=lambda child: child.serial)
        return [child for child in step.children.values() if self.only is None or child in self.only]

    def _routine(self, step: Step) -> Routine:
        return self.network.routines.get(walk, step, self.relation, self.only, self.offers)

    def _shape_needed(self, step: Step) -> tuple[list[Check], Needs]:
        """The lengths and the optional slots that a fact must have before the step can read it."""
        plan, relation = step.plan, self.relation
        read = [*places(plan.checks), *([plan.lookup] if plan.lookup else [])]
        slots = relation.optional(place.field.slot for place in read if place.field)
        lengths: list[Check] = [check for check in plan.checks if isinstance(check, Length)]
        return lengths, frozenset((OWN, relation, slot) for slot in slots)

    def _try(self, frame: Frame, step: Step, depth: int) -> None:
        split = step.plan.split
        if split is None:
            self._check(frame, step, depth)
            return
        start, longest = self._extent(frame, split)
        inner = frame.fork()
        if all(split in end.last_splits for end in step.all_ends()):
            inner.known[inner.cells[OWN].name, step.splits] = inner.keep(longest)
            self._check(inner, step, depth)
            return
        cut = inner.known[inner.cells[OWN].name, step.splits] = self.source.local()
        with self.source.block(f"for {cut} in range({longest}, {start} - 1, -1)"):
            self._check(inner, step, depth)

    def _extent(self, frame: Frame, split: Split) -> tuple[str, str]:
        """Where a `$?` starts, and the furthest that it can end."""
        assert split.field.start
        slot = frame.slot_of(Place(OWN, self.relation, split.field))
        return frame.edge(OWN, split.field.start), f"len({slot}) - {split.singles_after}"

    def _check(self, frame: Frame, step: Step, depth: int) -> None:
        checks = [check for check in step.plan.checks if not isinstance(check, Length)]
        with frame.when(frame.passes(checks, step)) as inner:
            if step.plan.lookup:
                self._look_up(inner, step, inner.read(step.plan.lookup), depth)
            else:
                self.passed(inner, step, depth)

    def _look_up(self, frame: Frame, step: Step, value: str, depth: int) -> None:
        source, children = self.source, self._children(step)
        if len(children) <= MAX_COMPARED:
            for n, child in enumerate(children):
                with source.block(f"{'elif' if n else 'if'} {value} == {source.ref(child.key)}"):
                    self.passed(frame.fork(), child, depth)
            return
        routines = {child.key: self._routine(child) for child in children}
        found = source.local()
        source.line(f"{found} = {source.ref(routines)}.get({value})")
        source.line(f"if {found} is not None: {found}.call({_arguments(frame, step)})")

    def _end(self, frame: Frame, end: End) -> None:
        source = self.source
        guards = [f"({needs})"] if (needs := frame.has(end.needs)) else []
        for split in end.last_splits:
            assert split.field.stop
            guards.append(f"{frame.edge(OWN, split.field.stop)} == {self._extent(frame, split)[1]}")
        with frame.when(" and ".join(guards)) as inner:
            cell = own = inner.cells[OWN]
            if end.step.splits:
                cuts = "".join(f"{inner.known[own.name, n]}, " for n in range(1, end.step.splits + 1))
                cell = Cell(source.local(), is_fit=True)
                source.line(
                    f"{cell.name} = {source.ref(Fit)}({own.name}, ({cuts}), next({source.ref(_fit_serials)}))"
                )
            joins = end.joins if self.offers else []
            if joins and self.network.thrift.borrows(joins[0]) and _comes_first(joins[0]):
                beta.offer(inner, joins[0], cell)  # before it is stored: it has yet to come from the left
                joins = []
            if joins:
                self.network.screens.log(joins[0])  # this may find that the memory is not needed
            if end.filled:
                self._store(inner, end, cell)
            for late, group in groupby(reversed(joins), lambda join: join.arrivals is not None):
                if late:
                    routines = [self.network.routines.get(beta.from_right, join) for join in group]
                    source.line(f"for routine in {source.ref(routines)}: routine.call({cell.name})")
                    continue
                for join in group:
                    beta.offer(inner, join, cell)

    def _store(self, frame: Frame, end: End, cell: Cell) -> None:
        bucket = frame.store(end.memory, frame.own_key(end, OWN), cell.name)
        if len(ruled := _ruled_by(end)) >= MIN_RULED:
            with self.source.block(f"if len({bucket}) == 1"):
                beta.depend(self.source, cell, self.source.ref((links.LAST, _abdicate, (end, ruled))))
        elif not (cell.is_fit or end.relation.lasting):
            self.source.line(f"{cell.name}.bucket = {bucket}")


def _comes_first(join: Join) -> bool:
    """Whether the walk reaches a join's own pattern before that of the join above."""
    assert join.end and join.parent and join.parent.end
    return join.end.step.rank < join.parent.end.step.rank


def _ruled_by(end: End) -> list[Join | GroupInput]:
    """The nodes whose every match starts with a fact from `end`."""
    firsts = (join for join in end.joins if join.parent is None and not join.is_gated)
    below = (node for first in firsts for node in first.below() if node is not first)
    return [node for node in below if isinstance(node, Join | GroupInput)]


def _abdicate(reign: tuple[End, list[Join | GroupInput]]) -> None:
    """A control fact takes whole memories with it, which leaves no dead matches to step over."""
    end, nodes = reign
    entries = end.memory.get(None, ())
    if len(entries) == 1 and (element := element_in(entries[0])) and not element.present:
        end.memory.clear()
        for node in nodes:
            if node.memory and isinstance(node, Join) and node.is_gated:  # their blockers still hold them
                deque(map(list.clear, chain.from_iterable(node.memory.values())), maxlen=0)
            node.memory.clear()


def _arguments(frame: Frame, step: Step) -> str:
    element = frame.cells[OWN].name
    return ", ".join([element, *(frame.known[element, n] for n in range(1, step.splits + 1))])
