"""A recorded run as plain data of bounded size, for a page that has no engine behind it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..kernel.activation import Activation
from ..kernel.elements import Element
from ..model.rules import RuleDef
from .recording.history import History
from .recording.moment import Moment
from .recording.steps import Step
from .sources import bindings_text, rule_source

MOST_STEPS = 10_000
MOST_ACTIVATIONS = 30  # of each step's agenda
MOST_CHARACTERS = 5_000  # of one fact, value, rule or step's output
MOST_RANKED = 8_000_000  # the sizes of all the agendas, each of which has to be put in order
ENTRY_COST = 25  # what a list of numbers adds to an entry's text


@dataclass(slots=True)
class FactLife:
    index: int
    text: str
    asserted: int | None = None  # the step, if it is one of those kept
    retracted: int | None = None


@dataclass(slots=True)
class Frame:
    """The state after one step. Facts, activations and rules are places in the trace's lists."""

    number: int
    fact_count: int
    agenda_size: int
    agenda: list[int]
    fired: int | None = None
    bindings: dict[str, str] = field(default_factory=dict)
    output: str = ""


class Trace:
    """Works back from the end until the `budget` of characters is spent, so a long run keeps its ending."""

    def __init__(self, history: History, budget: int) -> None:
        self.frames: list[Frame] = []
        self.facts: list[FactLife] = []
        self.activations: list[tuple[int, int, str]] = []  # rule, salience, and text
        self.rules: list[tuple[str, str]] = []  # name and source
        self._left = budget
        self._lives: dict[Element, FactLife] = {}
        self._activations: dict[Activation, int] = {}
        self._rules: dict[RuleDef, int] = {}
        moment, ranked = Moment(history), 0
        self._keep(moment.facts()[::-1], budget // 2)
        for number in range(history.last, history.first - 1, -1):
            moment.go(number)
            agenda = list(map(self._activation, moment.agenda(MOST_ACTIVATIONS)))
            self.frames.append(frame := Frame(number, moment.fact_count, moment.agenda_size, agenda))
            self._left -= 2 * ENTRY_COST + 6 * len(agenda)
            ranked += moment.agenda_size
            is_full = len(self.frames) > MOST_STEPS or self._left <= 0 or ranked > MOST_RANKED
            if number == history.first or is_full:
                frame.output = history.output(number)[-MOST_CHARACTERS:]
                break
            self._undo(history.step(number), frame)
        self.frames.reverse()
        self.facts.sort(key=lambda life: life.index)

    def _undo(self, step: Step, frame: Frame) -> None:
        frame.output = self._spend(step.output)
        if step.activation:
            frame.fired = self._activation(step.activation)
            named = bindings_text(step.activation).items()
            frame.bindings = {self._spend(name): self._spend(text) for name, text in named}
        self._keep(step.retracted, 0, step.number)
        for element in step.asserted:
            if life := self._lives.get(element):
                life.asserted = step.number

    def _keep(self, elements: list[Element], reserve: int, retracted: int | None = None) -> None:
        for element in elements:
            if self._left <= reserve:
                return
            self._lives[element] = FactLife(element.index, self._spend(str(element)), None, retracted)
            self.facts.append(self._lives[element])

    def _activation(self, activation: Activation) -> int:
        if activation not in self._activations:
            rule = activation.rule
            if rule not in self._rules:
                self._rules[rule] = len(self.rules)
                self.rules.append((rule.name, self._spend(rule_source(rule))))
            self._activations[activation] = len(self.activations)
            self.activations.append((self._rules[rule], activation.salience, self._spend(str(activation))))
        return self._activations[activation]

    def _spend(self, text: str) -> str:
        if len(text) > MOST_CHARACTERS:
            text = f"{text[:MOST_CHARACTERS]}... ({len(text) - MOST_CHARACTERS:,} more characters)\n"
        self._left -= len(text) + ENTRY_COST
        return text
