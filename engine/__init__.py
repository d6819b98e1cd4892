"""A forward-chaining rule engine with Experta's language and CLIPS's behaviour."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .kernel.events import Listener
from .model.errors import DefruleError, LoadError, RuleError
from .network.agenda import Agenda as _Agenda
from .python.accumulators import ACCUMULATE, COLLECT, COUNT, MAX, MIN, SUM
from .python.classic import ReteMatcher as _ReteMatcher
from .python.engine import KnowledgeEngine
from .python.factlist import FactList as _FactList
from .python.language import END, LOGICAL, MANY, SEQ, DefFacts, Fact, InitialFact, Rule
from .python.stock import experta as _experta
from .python.watchers import unwatch, watch
from .values import String, Symbol

__version__ = "0.1.0"

AND, OR, NOT, TEST = _experta.AND, _experta.OR, _experta.NOT, _experta.TEST
EXISTS, FORALL, Field = _experta.EXISTS, _experta.FORALL, _experta.Field
L, W, P, MATCH, AS = _experta.L, _experta.W, _experta.P, _experta.MATCH, _experta.AS
LT, LE, EQ, NE, GE, GT = _experta.LT, _experta.LE, _experta.EQ, _experta.NE, _experta.GE, _experta.GT
TRUTH, IS, IS_NOT, CONTAINS = _experta.TRUTH, _experta.IS, _experta.IS_NOT, _experta.CONTAINS
BETWEEN, CALL, REGEX, LIKE, ILIKE = (
    _experta.BETWEEN,
    _experta.CALL,
    _experta.REGEX,
    _experta.LIKE,
    _experta.ILIKE,
)

__all__ = [
    "ACCUMULATE", "AND", "AS", "BETWEEN", "CALL", "COLLECT", "CONTAINS", "COUNT", "END", "EQ", "EXISTS",
    "FORALL", "GE", "GT", "ILIKE", "IS", "IS_NOT", "LE", "LIKE", "LOGICAL", "LT", "MANY", "MATCH", "MAX",
    "MIN", "NE", "NOT", "OR", "REGEX", "SEQ", "SUM", "TEST", "TRUTH", "DefFacts", "DefruleError", "Fact",
    "Field", "InitialFact", "KnowledgeEngine", "L", "Listener", "LoadError", "P", "Rule", "RuleError",
    "String", "Symbol", "W", "unwatch", "watch",
]  # fmt: skip

_IMPORTED_LATE = {
    **dict.fromkeys(["load", "loads"], "defrule.clips.loader"),
    **dict.fromkeys(["compare", "assert_same_as_clips"], "defrule.inspection.compare"),
    **dict.fromkeys(["load_ipython_extension", "unload_ipython_extension"], "defrule.scripts.notebook"),
    "show_network": "defrule.scripts.network_plot",
    "trace": "defrule.scripts.trace",
}


def _imported_late(name: str) -> Any:
    if name not in _IMPORTED_LATE:
        raise AttributeError(f"module 'defrule' has no attribute {name!r}")
    return getattr(import_module(_IMPORTED_LATE[name]), name)


if TYPE_CHECKING:  # with a `__getattr__`, a checker would let any misspelt name pass
    from .clips.loader import load as load
    from .clips.loader import loads as loads
    from .inspection.compare import assert_same_as_clips as assert_same_as_clips
    from .inspection.compare import compare as compare

    show_network: Callable[..., Any]
    trace: Callable[..., Any]
else:
    __getattr__ = _imported_late


def _repr_html_(self: Any) -> str:
    from .inspection.notebook import html

    return html(self)


def _show_network(self: _ReteMatcher) -> Any:
    return _imported_late("show_network")(self.engine)


# Attached from above, since these classes' own layers may not import what draws them.
for _shown in (KnowledgeEngine, _FactList, _Agenda):
    _shown._repr_html_ = _repr_html_  # type: ignore[union-attr]
KnowledgeEngine._audit = partial(import_module, "defrule.inspection.explaining.audit")
_ReteMatcher.show_network = _show_network  # type: ignore[attr-defined]
