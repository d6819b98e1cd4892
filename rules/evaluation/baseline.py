"""The score that a learner has to beat."""

from defrule.facts.table import Table

from ..counting.examples import Examples
from ..learner import Observer
from ..models.rule_set import RuleSet


class Baseline:
    """One rule with no tests, for the commonest class. Weka calls it ZeroR."""

    def fit(self, table: Table, observe: Observer | None = None) -> RuleSet:
        return RuleSet("the baseline", (Examples.of(table).majority(),), ())
