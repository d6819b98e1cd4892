"""What the four learners have in common: settings that `fit` a model, and a model that predicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:
    from defrule import KnowledgeEngine
    from defrule.facts.table import Array, Table, Value

# Given each engine once its facts are in, just before it runs. It may run the engine itself.
Observer = Callable[["KnowledgeEngine"], object]
Engine = TypeVar("Engine", bound="KnowledgeEngine")

ROWS_AT_ONCE = 2048  # that are turned from arrays into Python's values, so that memory stays flat


class Neighbour(NamedTuple):
    id: int | str
    distance: float
    value: Value


@dataclass(frozen=True)
class Predictions:
    """One entry for each row, in row order."""

    values: list[Value]
    fell_back: list[bool]
    neighbours: list[tuple[Neighbour, ...]] | None = None  # by rank

    def take(self, rows: Sequence[int]) -> Predictions:
        lists = self.neighbours and [self.neighbours[row] for row in rows]
        return Predictions([self.values[row] for row in rows], [self.fell_back[row] for row in rows], lists)

    @classmethod
    def merged(cls, parts: Sequence[Predictions], groups: Array) -> Predictions:
        """Back in row order, from parts that hold the rows sorted by their `groups`."""
        values = [value for part in parts for value in part.values]
        fell_back = [flag for part in parts for flag in part.fell_back]
        lists = None if parts[0].neighbours is None else [n for part in parts for n in part.neighbours or ()]
        return cls(values, fell_back, lists).take(groups.argsort(kind="stable").argsort().tolist())


class Model(Protocol):
    def predict(self, table: Table, observe: Observer | None = None) -> Predictions: ...


class Learner(Protocol):
    def fit(self, table: Table, observe: Observer | None = None) -> Model: ...


class FeatureTest(NamedTuple):
    """`outlook = sunny` or `humidity <= 82.5`. The value None stands for a missing one."""

    feature: str
    op: Literal["=", "<=", ">"]
    value: Value

    def __str__(self) -> str:
        shown = f"{self.value:.12g}" if isinstance(self.value, float) else self.value
        return f"{self.feature} {self.op} {'?' if shown is None else shown}"

    @property
    def branch(self) -> Value:
        """Without its feature, as a fact holds it: `sunny` or `<= 82.5`."""
        return self.value if self.op == "=" else f"{self.op} {self.value}"

    def after(self, tests: Tests) -> Tests:
        """The tests and then this one, which replaces any looser bound on its feature."""
        if self.op != "=":
            tests = tuple(test for test in tests if test.feature != self.feature or test.op != self.op)
        return (*tests, self)


Tests = tuple[FeatureTest, ...]


class LearnedRule(NamedTuple):
    """If every test holds, the class is `label`. It was right on `correct` of the training rows `covered`."""

    tests: Tests
    label: str
    covered: int
    correct: int


class Step(NamedTuple):
    """One decision in the working: the candidates as a small table, and the row that won."""

    heading: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float, ...], ...]
    chosen: int | None = None


@contextmanager
def engine_of(rules: type[Engine], **attributes: object) -> Iterator[Engine]:
    """A reset engine. If a user's own rule fails in it, the error points at their line."""
    try:
        engine: Any = rules()
        vars(engine).update(attributes)
        engine.reset()
        yield engine
    except Exception as error:
        from defrule.programs.tracebacks import explained

        report = explained(error)
        if report is error or report.position is None or isinstance(error, BrokenPipeError):
            raise
        raise report from error


def facts_of(engine: KnowledgeEngine, kind: type) -> list[Any]:
    """By `facts`, which a stock Experta engine has too."""
    return [fact for fact in engine.facts.values() if type(fact) is kind]


def run(engine: KnowledgeEngine, observe: Observer | None) -> None:
    if observe is not None:
        observe(engine)
    engine.run()
