"""The bookkeeping behind PRISM's rules: the class being covered, the draft rule, and the tests open to it."""

from __future__ import annotations

from ..learner import FeatureTest, LearnedRule, Step
from .examples import SHORTLIST, UNWATCHED_SHORTLIST, Examples
from .ratios import Filter, Option, Scorer
from .selection import Rows


class Covering:
    """Covers one class at a time. Rows of the other classes always stay, so that no rule strays onto them.

    The rules only compare candidates, by p/t and by t. So unless they are `watched`, they are shown each kind
    of contest once, and what they decide holds for the rest.
    """

    def __init__(self, examples: Examples, explain: bool, watched: bool) -> None:
        self.examples, self.watched = examples, watched
        self.rules: list[LearnedRule] = []
        self.working: list[Step] | None = [] if explain else None
        shortlist = SHORTLIST if watched else UNWATCHED_SHORTLIST
        self._scorer = Scorer(examples.features, shortlist, in_full=explain)
        self._rows = Rows(examples, self._scorer.offsets, exact=explain or watched)
        counts = examples.class_counts().tolist()
        self._classes, self._total = enumerate(counts), sum(counts)
        self._precedents: dict[tuple[bool, ...], int] = {}
        self.next_class()

    def next_class(self) -> bool:
        """Turns to the next class, if there is one."""
        for code, count in self._classes:
            if count:
                self.label, self.left = self.examples.labels[code], count
                self._others = self._total - count
                self._rows.turn_to(code)
                return True
        return False

    def begin_rule(self) -> tuple[int, int]:
        """Returns p and t of the draft."""
        self._filters: list[Filter] = []
        self._selection = self._rows.everything
        self._p, self._t = self.left, self.left + self._others
        return self._follow_precedents()

    def refine(self, number: int) -> tuple[int, int]:
        """Adds one of the options to the draft, and returns its p and t."""
        if self.working is not None:
            self.working.append(self._step(number))
        elif not self.watched:
            self._precedents[_contest(self.options)] = number
        self._add(self.options[number])
        return self._follow_precedents()

    def emit(self) -> None:
        right, fresh = self._rows.cover(self._selection)
        self.left -= fresh
        self.rules.append(LearnedRule(self._tests(), self.label, right + self._t - self._p, right))

    def _follow_precedents(self) -> tuple[int, int]:
        """Until the draft is exact, or its `options` are something new for the rules to decide."""
        while self._p < self._t:
            counts = self._rows.count(self._selection, self._filters)
            self.options = self._scorer.options(*counts, self._filters)
            if (number := self._precedents.get(_contest(self.options))) is None:
                break
            self._add(self.options[number])
        return self._p, self._t

    def _add(self, option: Option) -> None:
        chosen, self._p, self._t = option
        self._filters.append(chosen)
        self._selection = self._rows.narrowed(self._selection, self._filters)

    def _tests(self) -> tuple[FeatureTest, ...]:
        tests: tuple[FeatureTest, ...] = ()
        for each in self._filters:
            tests = each.test.after(tests)
        return tests

    def _step(self, chosen: int) -> Step:
        so_far = "".join(f"{test} and " for test in self._tests())
        rows = tuple((str(each.test), f"{p}/{t}", p / t) for each, p, t in self.options)
        heading = f"rule {len(self.rules) + 1}: if {so_far}? then {self.label}"
        return Step(heading, ("test", "p/t", "ratio"), rows, chosen)


def _contest(options: list[Option]) -> tuple[bool, ...]:
    """All that the rules can tell about two candidates, or fewer."""
    if len(options) != 2:
        return (bool(options),)
    (_, p, t), (_, rival_p, rival_t) = options
    lead = p * rival_t - rival_p * t
    return lead > 0, lead < 0, t > rival_t, t < rival_t
