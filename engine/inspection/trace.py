"""A recorded run as plain data of bounded size, for a page that has no engine behind it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..kernel.elements import Element
from ..kernel.events import Listener
from ..kernel.journal import Activation
from ..model.rules import RuleDef
from ..python.engine import KnowledgeEngine, runtime_of
from .recording.history import History
from .recording.moment import Moment
from .recording.steps import Step
from .sources import full_name, named, rule_source, value_text

MOST_FRAMES = 50_000
MOST_ACTIVATIONS = 30  # of each step's agenda
MOST_CHARACTERS = 5_000  # of one fact, value or rule
MOST_OUTPUT = 200_000  # characters of one step's
ENTRY_COST = 25  # what a list of numbers adds to an entry's text


class Recording(Listener):
    """One engine's history, with its errors and its count of firings. `active` is called as each ends."""

    def __init__(self, engine: KnowledgeEngine, name: str, active: Callable[[Recording], object]) -> None:
        self.name = name
        self.runtime = runtime_of(engine)
        self.history = History(engine)
        self.firings = 0
        self.errors: list[tuple[int, str]] = []  # each with its position in the history
        self._active = active
        self.runtime.listen(self)

    def fired(self, activation: Activation, count: int) -> None:
        self.firings += 1

    def finished(self, activation: Activation) -> None:
        self._active(self)

    def note_error(self, report: str, in_rule: bool) -> None:
        """An error outside the rules comes after the last step, so that no firing is blamed for it."""
        self.history.update()
        self.errors.append((self.history.last + (not in_rule), report))

    def close(self) -> None:
        self.history.close()
        self.runtime.unlisten(self)


@dataclass(slots=True)
class FactLife:
    index: int
    name: str  # of an instance
    text: str
    asserted: int | None = None  # the frame's position, if it is one of those kept
    retracted: int | None = None


@dataclass(slots=True)
class Frame:
    """The state after one firing, or after all that the program did between two.

    Activations and rules are places in the trace's lists.
    """

    position: int  # in the history
    firings: int  # so far
    fact_count: int
    agenda_size: int
    agenda: list[int]
    fired: int | None = None
    bindings: dict[str, str] = field(default_factory=dict)
    output: str = ""
    error: str = ""


class Trace:
    """Works back from the end until the `budget` of characters is spent, so a long run keeps its ending."""

    def __init__(self, recording: Recording, budget: int, earlier_output: str = "") -> None:
        self.frames: list[Frame] = []
        self.facts: list[FactLife] = []
        self.activations: list[tuple[int, int, str]] = []  # rule, salience, and matched facts
        self.rules: list[tuple[str, str]] = []  # name and source
        self.left = budget
        self._lives: dict[Element, FactLife] = {}
        self._activations: dict[Activation, int] = {}
        self._rules: dict[RuleDef, int] = {}
        self._moment = Moment(recording.history)
        self._keep(reversed(self._moment.facts()), budget // 2)
        self._walk_back(recording, earlier_output)
        self.frames.reverse()
        self._mark(recording.errors)
        for rule in recording.runtime.rules.values():  # so that a search finds those that never matched
            self._rule(rule)
        self.facts.sort(key=lambda life: life.index)

    def _walk_back(self, recording: Recording, earlier_output: str) -> None:
        history, firings = recording.history, recording.firings
        start, position = _start(history), history.last
        if position > start and any(place > position for place, _ in recording.errors):
            self._add_frame(position, firings).position += 1
        while position > start and len(self.frames) < MOST_FRAMES and self.left > 0:
            step = history.step(position)
            output = step.output
            if step.activation or step.changes or step.activated or step.deactivated or output:
                if step.activation or not self.frames or self.frames[-1].fired is not None:
                    self._add_frame(position, firings)
                self._undo(step, output, self.frames[-1])
            firings -= step.activation is not None
            position -= 1
        output = "[any earlier output is left out]\n" if history.first else earlier_output
        output += history.output(position)
        self._add_frame(position, firings).output = output
        for frame in self.frames:
            frame.output = abridged(frame.output, MOST_OUTPUT)

    def _mark(self, errors: list[tuple[int, str]]) -> None:
        positions = [frame.position for frame in self.frames]
        for place, report in errors:
            if place >= positions[0] or not self.frames[0].firings:  # or else its step is left out
                frame = self.frames[min(bisect_left(positions, place), len(positions) - 1)]
                frame.error = f"{frame.error}\n{abridged(report, MOST_CHARACTERS)}".lstrip()

    def _add_frame(self, position: int, firings: int) -> Frame:
        moment = self._moment
        moment.go(position)
        agenda = list(map(self._activation, moment.agenda(MOST_ACTIVATIONS)))
        self.left -= 2 * ENTRY_COST + 6 * len(agenda)
        self.frames.append(Frame(position, firings, moment.fact_count, moment.agenda_size, agenda))
        return self.frames[-1]

    def _undo(self, step: Step, output: str, frame: Frame) -> None:
        frame.output = output + frame.output
        self.left -= min(len(output), MOST_OUTPUT)
        if step.activation:
            frame.fired = self._activation(step.activation)
            bindings = named(step.activation.context).items()
            frame.bindings = {self._spend(name): self._spend(value_text(value)) for name, value in bindings}
        self._keep(step.retracted, 0, frame.position)
        for element in step.asserted:
            if life := self._lives.get(element):
                life.asserted = frame.position

    def _keep(self, elements: Iterable[Element], reserve: int, retracted: int | None = None) -> None:
        for element in elements:
            if self.left <= reserve:
                return
            label = self._spend(element.label) if element.relation.has_instances else ""
            self._lives[element] = FactLife(element.index, label, self._spend(str(element)), None, retracted)
            self.facts.append(self._lives[element])

    def _activation(self, activation: Activation) -> int:
        place = self._activations.setdefault(activation, len(self.activations))
        if place == len(self.activations):
            matched = str(activation).removeprefix(f"{activation.rule.name}: ")
            self.activations.append((self._rule(activation.rule), activation.salience, self._spend(matched)))
        return place

    def _rule(self, rule: RuleDef) -> int:
        if rule not in self._rules:
            self._rules[rule] = len(self.rules)
            self.rules.append((full_name(rule), self._spend(rule_source(rule))))
        return self._rules[rule]

    def _spend(self, text: str) -> str:
        text = abridged(text, MOST_CHARACTERS)
        self.left -= len(text) + ENTRY_COST
        return text


def _start(history: History) -> int:
    """Where the first firing begins. A reset, or a line printed before that, is no step of the run."""
    position = history.first
    while position < history.last and not history.step(position + 1).activation:
        position += 1
    return position


def abridged(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters are left out]\n{text[-most // 2 :]}"
