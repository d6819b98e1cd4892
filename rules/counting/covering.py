"""The bookkeeping behind PRISM's rules: the class being covered, the draft rule, and the tests open to it."""

from __future__ import annotations

from defrule.model.errors import DefruleError

from ..learner import LearnedRule, Step, Tests
from .examples import Examples
from .ratios import Filter, Option, Scorer
from .selection import Rows


class Covering:
    """Covers one class at a time. Rows of the other classes always stay, so that no rule strays onto them."""

    def __init__(self, examples: Examples, only: str | None, explain: bool) -> None:
        self.examples = examples
        self.rules: list[LearnedRule] = []
        self.working: list[Step] | None = [] if explain else None
        self._scorer = Scorer(examples.features)
        self._rows = Rows(examples, self._scorer.offsets)
        self._counts = examples.class_counts().tolist()
        self._codes = iter(range(len(self._counts)) if only is None else [examples.code(only)])
        if not self.next_class():
            raise DefruleError(f"no training row is of the class {only}")

    def next_class(self) -> bool:
        """Turns to the next class, if there is one."""
        for code in self._codes:
            if count := self._counts[code]:
                self.label, self.left = self.examples.labels[code], count
                self._others = sum(self._counts) - count
                self._rows.turn_to(code)
                return True
        return False

    def begin_rule(self) -> tuple[int, int]:
        """Returns p and t of the draft."""
        self._filters: list[Filter] = []
        self._selection = self._rows.everything
        self._p, self._t = self.left, self.left + self._others
        return self._p, self._t

    def options(self) -> list[Option]:
        """Every test that could be added to the draft."""
        counts = self._rows.count(self._selection, self._filters)
        self._options = self._scorer.options(*counts, self._filters)
        return self._options

    def refine(self, number: int) -> tuple[int, int]:
        """Adds one of the options to the draft, and returns its p and t."""
        if self.working is not None:
            self.working.append(self._step(number))
        chosen, self._p, self._t = self._options[number]
        self._filters.append(chosen)
        self._selection = self._rows.narrowed(self._selection, self._filters)
        return self._p, self._t

    def emit(self) -> None:
        right, fresh = self._rows.cover(self._selection)
        if not fresh:
            raise DefruleError(f"a rule for {self.label} covers no new row of it, so PRISM would never end")
        self.left -= fresh
        self.rules.append(LearnedRule(self._tests(), self.label, right + self._t - self._p, right))

    def _tests(self) -> Tests:
        tests: Tests = ()
        for each in self._filters:
            tests = each.test.after(tests)
        return tests

    def _step(self, chosen: int) -> Step:
        so_far = "".join(f"{test} and " for test in self._tests())
        rows = tuple((str(each.test), f"{p}/{t}", p / t) for each, p, t in self._options)
        heading = f"rule {len(self.rules) + 1}: if {so_far}? then {self.label}"
        return Step(heading, ("test", "p/t", "ratio"), rows, chosen)
