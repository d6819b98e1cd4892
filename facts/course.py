"""The facts that the course's slides use, each shown beside its CLIPS notation."""

from typing import Any

from defrule import Fact
from defrule.model.values import NIL, String


def as_field(value: Any) -> Any:
    """A table's value as a fact holds it. The text nil must not pass for a missing value in CLIPS."""
    return String(NIL) if value == NIL else value


class Item(Fact):
    """`Item(6, ("large", "red", "wedge"), "no")` is `(item 6 large red wedge no)`: id, features, class."""

    multifield = 1
    fields_after_multifield = 1


class Predict(Fact):
    """`(predict 6)`: item 6 is an unknown."""


class Distance(Fact):
    """`(distance 6 7 1.0 2)`: from unknown 6 to item 7 is 1.0, which ranks second."""


class Collect(Fact):
    """`Collect(6, ("no", "yes"))` is `(collect 6 no yes)`: the classes of 6's neighbours so far."""

    multifield = 1


class Prediction(Fact):
    """`(prediction 6 no)`: the answer for an unknown."""


class Feature(Fact):
    """`(feature 6 color red)`: what a learned rule reads. A missing value is None, which is `nil`."""


class Class(Fact):
    """`(class 6 no)`: what a learned rule concludes."""


class Fallback(Fact):
    """`(fallback 6)`: no learned rule matched row 6, so its class is only the most frequent one."""


class Passed(Fact):
    """`(passed 6 part-2)`: row 6 passes the tests with which some long learned rules open."""


class Near(Fact):
    """`(near 6 7 1.0)`: an index offers item 7, at this distance, as a neighbour of unknown 6."""
