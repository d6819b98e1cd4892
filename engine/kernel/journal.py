"""What outlasts a token: an activation as users see it, and the raw record of a run."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from itertools import count
from typing import Any

import cython

from .elements import Element, Keepsake, Relation
from .nodes import MOST_CELLS, Terminal
from .trees import Field

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import set_values, traced_element, version_of
    from .records import *

Event = IntEnum("Event", ["CAME", "WENT", "FIRED", "ASSERTED", "RETRACTED", "NOTED"])
CAME, WENT, FIRED, ASSERTED, RETRACTED, NOTED = Event
_pages = count(1)
COMPARED = 62  # parts of an activation, which have a bit each


class Activation:
    """A copy of a match, which can still be read after its facts have gone. Copies of one match are equal."""

    terminal: Terminal
    cells: list[Any]  # see `copy_cells`
    salience: Any
    age: Code
    lot: int
    agenda: Any

    def __init__(self) -> None:
        raise TypeError("only an agenda makes activations")

    @property
    def rule(self) -> Any:
        return self.terminal.rule

    @property
    def elements(self) -> list[Any]:
        """One per position, in pattern order: None for a `not`, an `exists` or a leading test."""
        return self.cells[:: 2 if self.terminal.has_cuts else 1][::-1]

    @property
    def accumulated(self) -> list[Element]:
        """The facts behind its accumulators' values."""
        pairs = zip(self.cells[::2], self.cells[1::2], strict=True) if self.terminal.has_cuts else ()
        return [each for fact, result in pairs if result and not fact for each in result.elements]

    @property
    def facts(self) -> list[Any]:
        return [
            self.agenda.fact(element)
            for element in self.elements
            if element and not element.relation.has_instances
        ]

    @property
    def context(self) -> dict[str, Any]:
        """The value of each variable."""
        values, terminal = {}, self.terminal
        field: Field
        for name, field in terminal.variables.items():
            position = field.up * (2 if terminal.has_cuts else 1)
            cuts: Any = self.cells[position + 1] if terminal.has_cuts else None
            element: Element | None = self.cells[position]
            if element is not None and element.relation.has_instances:
                element = terminal.as_matched(element)  # type: ignore[attr-defined]
            values[name] = cuts.value if element is None else field.read(element, cast(Borrowed, cuts))
        return values

    def __eq__(self, other: object) -> bool:
        if type(other) is not Activation:
            return False
        return cast(Activation, other).age == self.age and cast(Activation, other).agenda is self.agenda

    def __hash__(self) -> int:
        return self.age

    def __str__(self) -> str:
        return f"{self.rule.name}: " + ",".join([each.label if each else "*" for each in self.elements])

    def __repr__(self) -> str:
        return f"<Activation {self}>"


def copy_cells(token: Record, terminal: Terminal, cells: list[Any]) -> None:
    """Append a match's facts, last first. Each is followed by its cuts, if any of them has some."""
    for _ in range(terminal.size):
        cells.append(version_of(token.fact))
        if terminal.has_cuts:
            cells.append(cast(object, token.cuts) if token.cuts else None)
        token = token.parent


def activation_of(token: Record, terminal: Terminal, salience: Any, agenda: Any) -> Activation:
    activation = _activation(terminal, [], salience, token.age, token.lot, agenda)
    copy_cells(token, terminal, activation.cells)
    return activation


def _activation(
    terminal: Terminal, cells: list[Any], salience: Any, age: Code, lot: Code, agenda: Any
) -> Activation:
    activation: Activation = Activation.__new__(Activation)
    activation.terminal, activation.cells, activation.salience = terminal, cells, salience
    activation.age, activation.lot, activation.agenda = age, lot, agenda
    return activation


class Journal:
    """One page of events. It makes no object for any until it is read, so that recording costs little."""

    def __init__(self, turn_page: Callable[[], None], page_size: Index) -> None:
        self.turn_page = turn_page  # called between firings once the page is full, and at the end of a run
        self.page_size = page_size
        self.size = self.firings = 0
        self.leads = False  # something changed before its first firing
        self.number: Code = next(_pages)
        self.objects: list[Any] = []  # all but facts
        self.facts: list[Any] = []  # or their keepsakes; untracked until one of them is tracked
        set_collected(self.facts, False)
        self.parts: list[Any] = []  # of the facts that have keepsakes: see `_take_apart`
        self.whole: list[Element] = []  # retracted facts that could not be put together from their parts
        self.used, self.room = 0, 16
        self.numbers = new_codes(self.room)  # each event's kind; an activation takes three
        self.latest = new_borrowings(COMPARED)  # the parts of the latest activation

    def __dealloc__(self) -> None:
        release(self.numbers)
        release(self.latest)

    def _write(self, number: Code) -> int:
        if self.used == self.room:
            self.numbers = more_codes(self.numbers, 2 * self.room)
            self.room *= 2
        self.numbers[self.used] = number
        self.used += 1
        return 0

    def note(self, thing: object, is_change: bool) -> None:
        self._write(NOTED)
        self.objects.append(thing)
        self.size += 1
        self.leads = self.leads or (is_change and not self.firings)

    def note_fact(self, element: Element, asserted: bool) -> None:
        self._write(ASSERTED if asserted else RETRACTED)
        self._add(self.facts, self._stand_in(element))
        if not asserted and element.relation.comes_apart and element.relation.has_more(element):
            self.whole.append(element)
        self.size += 1
        self.leads = self.leads or not self.firings

    def note_token(self, event: Index, token: Record, terminal: Terminal, salience: Any) -> None:
        """Activations in a row are much alike. Only the parts that differ are kept, and a bit marks each."""
        age, lot = token.age, token.lot
        kept: Code = self._keep(self.objects, 0, terminal) | self._keep(self.objects, 1, salience)
        part: Index = 2
        for _ in range(terminal.size):
            kept |= self._keep(self.facts, part, self._stand_in(version_of(token.fact)))
            if terminal.has_cuts:
                kept |= self._keep(self.objects, part + 1, cast(object, token.cuts) if token.cuts else None)
            part, token = part + 1 + terminal.has_cuts, token.parent
        self._write(event + 8 * cast(Code, lot))
        self._write(age)
        self._write(kept)
        self.size += 1
        self.firings += event == FIRED
        self.leads = self.leads or not self.firings

    def _keep(self, things: list[Any], part: Index, thing: object) -> Code:
        if part < COMPARED and self.latest[part] is cast(Borrowed, thing):
            return 0
        self._add(things, thing)
        if part >= COMPARED:
            return 0
        self.latest[part] = cast(Borrowed, thing)
        return cast(Code, 1) << part

    def _add(self, things: list[Any], thing: object) -> None:
        if things is self.facts and is_collected(thing):
            set_collected(things, True)
        push(cast(Borrowed, things), cast(Borrowed, thing))

    def _stand_in(self, element: Element | None) -> Any:
        if element is None or not element.relation.comes_apart:
            return element
        keepsake: Keepsake = (
            cast(Keepsake, element.keepsake) if element.keepsake else Keepsake.__new__(Keepsake)
        )
        if not element.keepsake or keepsake.page != self.number:
            self._take_apart(element, keepsake)
        return keepsake

    def _take_apart(self, element: Element, keepsake: Keepsake) -> None:
        """After the keepsake come the relation, how many values, those, and what the relation adds."""
        parts = cast(Borrowed, self.parts)
        size: object = element.size
        push(parts, cast(Borrowed, keepsake))
        push(parts, cast(Borrowed, element.relation))
        push(parts, cast(Borrowed, size))
        for position in range(element.size):
            push(parts, value_at(cast(Borrowed, element), position))
        element.relation.take_apart(element, self.parts)
        keepsake.index, keepsake.tag, keepsake.page = element.index, element.tag, self.number
        element.keepsake, keepsake.element = cast(Borrowed, keepsake), cast(Borrowed, element)

    def _whole_facts(self) -> list[Any]:
        """With a fact for each keepsake."""
        parts, facts = self.parts, {}
        starts = [place for place in range(len(parts)) if type(parts[place]) is Keepsake]
        for start, end in zip(starts, [*starts[1:], len(parts)], strict=False):
            facts[parts[start]] = _put_together(parts[start], parts[start + 1 : end])
        return [facts[each] if type(each) is Keepsake else each for each in self.facts]

    def events(self, agenda: Any, with_waiting: bool) -> list[tuple[int, Any]]:
        """Each `Event` with its activation, element or note. Activations that come and go may be left out."""
        events, objects, facts = [], iter(self.objects), iter(self._whole_facts())
        parts: list[Any] = [None] * (2 + 2 * MOST_CELLS)
        number: Index = 0
        for _ in range(self.size):
            event = self.numbers[number] & 7
            if event > FIRED:
                events.append((event, next(objects if event == NOTED else facts)))
                number += 1
                continue
            lot, age, kept = self.numbers[number] >> 3, self.numbers[number + 1], self.numbers[number + 2]
            if kept & 1:
                parts[0] = next(objects)
            terminal: Terminal = parts[0]
            end = 2 + terminal.size * (2 if terminal.has_cuts else 1)
            for part in range(1, end):
                if part >= COMPARED or kept >> part & 1:
                    is_fact = part > 1 and not (terminal.has_cuts and part % 2)
                    parts[part] = next(facts if is_fact else objects)
            if with_waiting or event == FIRED:
                events.append((event, _activation(terminal, parts[2:end], parts[1], age, lot, agenda)))
            number += 3
        return events


def _put_together(keepsake: Keepsake, parts: list[Any]) -> Element:
    relation: Relation = parts[0]
    values = tuple(parts[2 : 2 + parts[1]])
    element: Element | None = cast(Element, keepsake.element) if keepsake.element else None
    if element is None:
        element = traced_element(relation, keepsake.index, values)
        element.tag = keepsake.tag
        if keepsake.original[0]:
            element.fact = cast(object, keepsake.original[0])()  # type: ignore[operator]
        relation.put_together(element, parts[2 + len(values) :])
        if not keepsake.element:  # unless another thread has been quicker
            element.keepsake, keepsake.element = cast(Borrowed, keepsake), cast(Borrowed, element)
    elif element.size < len(values):  # it was put together from a page before a rule that reads more of it
        set_values(element, values)
    return element
