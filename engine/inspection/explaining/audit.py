"""An engine's own `record`, `why` and `why_not`: the debugger's answers, as text and as data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from math import isfinite
from numbers import Integral
from typing import Any

from ...kernel.elements import Element
from ...kernel.journal import Activation
from ...model.errors import DefruleError
from ...model.explanation import Explanation
from ...network.checks import Place
from ...python.engine import KnowledgeEngine, runtime_of
from ...python.spelling import counterpart
from ...python.stock import experta
from ...python.views import clips_value
from ...values import from_python, to_python
from ..recording.history import History
from ..recording.moment import Moment
from ..sources import fact_label, full_name, named, rule_named
from ..words import inert
from . import why as origins
from . import why_not as reasons
from . import wording
from .probe import IS_EMBEDDED
from .quoting import RuleQuoter


def record(engine: KnowledgeEngine, limit: int) -> None:
    history = _history(engine) or History(engine)
    history.limit = limit


def _history(engine: KnowledgeEngine) -> History | None:
    """It may be the debugger's."""
    journal = runtime_of(engine).agenda.journal
    return journal and journal.turn_page.__self__  # type: ignore[attr-defined,return-value]


@contextmanager
def _now(engine: KnowledgeEngine) -> Iterator[Moment]:
    runtime, recorded = runtime_of(engine), _history(engine)
    if runtime.guard.busy or (recorded and runtime.cycle.depth):  # it would cut the firing's step in two
        raise DefruleError("an engine cannot explain itself in the middle of a run: ask once that has ended")
    history, before = recorded or History(engine), IS_EMBEDDED.set(True)
    try:
        yield Moment(history)
    finally:
        IS_EMBEDDED.reset(before)
        if not recorded:
            history.close()


def why(engine: KnowledgeEngine, fact: Any) -> Explanation:
    if not _history(engine):
        raise DefruleError("`why` reads a record of the run: call the engine's record() before it runs")
    index = fact if isinstance(fact, int) else getattr(fact, "__factid__", None)
    if index is None and not (isinstance(fact, str) and fact.startswith("[")):
        raise DefruleError(f'`why` takes a fact that has been declared, its index or "[name]", not {fact!r}')
    with _now(engine) as moment:
        index = origins.index_of(moment, fact) if index is None else index
        chain, first = list(origins.why(moment, index)), moment.history.first
    element = chain[0].element
    if not isinstance(fact, int) and element.relation.keyed and element.fact != fact:
        raise DefruleError(f"{fact!r} is from another engine or from before a reset: here, {element!r}")
    lines = (line for each in chain for line in (wording.heading(each), f"    {wording.cause(each, first)}"))
    return _explanation(lines, {"fact": index, "origins": list(map(_origin, chain))})


def why_not(engine: KnowledgeEngine, name: str, values: Mapping[str, Any]) -> Explanation:
    def convert(place: Place, value: Any) -> Any:
        if place.relation.has_instances:
            return from_python(value)
        if place.relation.keyed or not place.is_field:
            return experta.utils.freeze(value)
        slot, start = place.slot, place.start
        return clips_value(engine, place.relation, str(slot) if slot else start[1] if start else 0, value)

    rule = rule_named(runtime_of(engine).rules.values(), name)
    with _now(engine) as moment:
        known = reasons.variables_of(moment, rule)
        given = {counterpart(variable, known): value for variable, value in values.items()}
        found = reasons.why_not(moment, rule, given, convert)
        lines = wording.why_not(found)
    data: dict[str, Any] = {"rule": full_name(rule), "last_fired": found.last_fired}
    match found.answer:
        case reasons.Waiting(activation, ahead, in_focus=in_focus):
            matched = _indices(activation.elements)
            data |= {"verdict": "waiting", "matched": matched, "ahead": ahead, "in_focus": in_focus}
        case reasons.Spent(partial, step):
            data |= {"verdict": "spent", "matched": _indices(partial.elements), "step": step}
        case reasons.Fails(number, failure):
            data |= {"verdict": "fails", "number": number, "failure": _failure(failure, RuleQuoter(rule))}
    return _explanation(lines, data)


def _explanation(lines: Iterable[str], data: dict[str, Any]) -> Explanation:
    """A line break in a fact must not forge a line of the trail."""
    return Explanation("\n".join(map(inert, lines)), data)


def _origin(origin: origins.Origin) -> dict[str, Any]:
    fired = origin.activation
    return {
        "fact": _fact(origin.element),
        "step": origin.step,
        "retracted": origin.retracted,
        "rule": fired and full_name(fired.rule),
        "source": str(fired.rule.position) if fired and fired.rule.position else None,
        "variables": _variables(fired) if fired else {},
        "grounds": _indices(origin.grounds),
    }


def _failure(failure: reasons.Failure, quoter: RuleQuoter) -> dict[str, Any]:
    facts: Iterable[Element]
    inner: list[reasons.Failure] = []
    match failure:
        case reasons.Unmatched():
            kind, facts = "unmatched", [miss.element for miss in failure.misses]
        case reasons.Untrue():
            kind, facts = "untrue", [element for each in failure.partials for element in each.elements]
        case reasons.Blocked():
            kind, facts = "blocked", [element for _, blockers in failure.blocks for element in blockers]
        case reasons.Within():
            kind, facts, inner = "within", failure.counterexample, failure.failures
    return {
        "kind": kind,
        "condition": quoter.condition(failure.condition),
        "reasons": [line.strip() for line in wording.Wording(quoter).reasons(failure)],
        "facts": list(map(_fact, dict.fromkeys(facts))),
        "within": [_failure(each, quoter) for each in inner],
    }


def _indices(elements: Iterable[Element | None]) -> list[int]:
    return [element.index for element in elements if element]


def _fact(element: Element) -> dict[str, Any]:
    if element.relation.keyed:
        fields = {key: value for key, value in element.fact.items() if not element.fact.is_special(key)}
    else:
        names = element.relation.slots
        values: Any = to_python(element.values)
        fields = dict(enumerate(values) if names is None else zip(names, values, strict=False))
    data = {"index": element.index, "relation": element.relation.name, "fields": _plain(fields)}
    return data | {"instance": element.label} if element.relation.has_instances else data


def _variables(activation: Activation) -> dict[str, Any]:
    scope = activation.terminal.scope  # type: ignore[attr-defined]
    return {
        name: _plain(value if scope[name].relation.keyed else to_python(value))
        for name, value in named(activation.context).items()
    }


def _plain(value: Any) -> Any:
    """As JSON can hold it. What that has no type for becomes text."""
    if label := fact_label(value):
        return label
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list | frozenset):
        return list(map(_plain, sorted(value, key=repr) if isinstance(value, frozenset) else value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, float) and isfinite(value) else str(value)
