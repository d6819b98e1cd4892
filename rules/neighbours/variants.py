"""The slides' six rules, fitted to a table: its distance, its K, its kind of vote, and perhaps an index."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from defrule import MATCH, Rule
from defrule.facts.course import Collect, Distance, Item, Near, Predict
from defrule.model.errors import DefruleError
from defrule.python.stock import experta

from ..knn import KNNRules, knn_rules, most_frequent
from ..learner import Neighbour, facts_of
from .metric import Metric
from .votes import heaviest, inverse_squares, weighted_mean

VOTING_RULES = ("collect", "predict")


class Fitted(KNNRules):  # type: ignore[misc]
    metric: Metric
    k: int
    weighted = False
    regression = False

    def distance(self, here: Sequence[Any], there: Sequence[Any]) -> float:
        return self.metric(here, there)

    def vote(self, unknown: Any, classes: Sequence[Any]) -> Any:
        if self.weighted and classes:
            _, distances, values = zip(*self.neighbours(unknown), strict=True)
            return (weighted_mean if self.regression else heaviest)(values, inverse_squares(distances))
        if self.regression and classes:
            return weighted_mean(classes, [1.0] * len(classes))
        return most_frequent(classes)

    def announce(self, unknown: Any, label: Any) -> None:
        """The driver reads the Prediction facts."""


class Indexed(KNNRules):  # type: ignore[misc]
    @Rule(Near(MATCH.unknown, MATCH.known, MATCH.distance))
    def compare(self, unknown: Any, known: Any, distance: float) -> None:
        """Only the pairs that the index offers, in the order that the slides' rule would meet them."""
        self.declare(Distance(unknown, known, distance, 1))


class KeepingNeighbours(KNNRules):  # type: ignore[misc]
    """Notes the finished ranking, before `collect` swaps each distance for a class."""

    def reset(self, **arguments: Any) -> None:
        self._ranking: dict[Any, list[Neighbour]] | None = None
        super().reset(**arguments)

    @Rule(Predict(MATCH.unknown), salience=-10)
    def collect0(self, unknown: Any) -> None:
        if self._ranking is None:  # at this salience, every unknown has been ranked
            self._ranking = defaultdict(list)
            labels = {item[0]: item[2] for item in facts_of(self, Item)}
            for near in sorted(facts_of(self, Distance), key=lambda near: near[3]):
                self._ranking[near[0]].append(Neighbour(near[1], near[2], labels[near[1]]))
        self.declare(Collect(unknown, ()))

    def neighbours(self, unknown: Any) -> tuple[Neighbour, ...]:
        if self._ranking is None:
            raise DefruleError("to weigh or list neighbours, an edited collect0 must call super().collect0")
        return tuple(self._ranking[unknown])


@lru_cache(maxsize=64)
def knn_variant(rules: Any, k: int, indexed: bool, keeping: bool) -> Any:
    """`rules` is KNNRules or a user's subclass, whose edits come before anything here."""
    with_k = type("WithK", (KNNRules,), {"k": k, "drop": knn_rules(k).drop})
    optional = (rules, rules is not KNNRules), (Indexed, indexed), (KeepingNeighbours, keeping)
    return type(rules.__name__, (*(base for base, is_wanted in optional if is_wanted), with_k, Fitted), {})


def ranks_as_the_slides(rules: Any) -> bool:
    """Whether a subclass leaves the distance alone, and edits or adds no rule but those that vote."""
    return not any(
        name == "distance" or (name not in VOTING_RULES and _is_rule(member, getattr(KNNRules, name, None)))
        for owner in rules.__mro__
        if owner not in KNNRules.__mro__
        for name, member in vars(owner).items()
    )


def _is_rule(*members: object) -> bool:
    return any(isinstance(member, experta.Rule | experta.DefFacts) for member in members)
