"""The answers to `why` and `why-not`, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...kernel.elements import Element
from ...model.rules import Accumulate, Forall, Literal, Or, Pattern, Variable
from ...printing.conditions import class_names
from ..sources import bindings_text, labels, value_text, variable_sign
from ..words import counted
from .misses import Difference, Misfit, NearMiss
from .probe import PartialMatch
from .quoting import RuleQuoter
from .why import Origin
from .why_not import Blocked, Fails, Failure, Spent, Unmatched, Untrue, Waiting, WhyNot

_PREFERS = {
    "depth": "the newest activation",
    "breadth": "the oldest activation",
    "lex": "the activation with the newest facts",
    "mea": "the activation whose first fact is newest",
    "simplicity": "the rule with the fewest tests",
    "complexity": "the rule with the most tests",
    "random": "whichever drew the lowest number",
    "experta": "the activation with the newest facts",
}


def heading(origin: Origin) -> str:
    return f"{origin.element!r}" + (f"  (retracted in step {origin.retracted:,})" if origin.retracted else "")


def cause(origin: Origin, first: int) -> str:
    if origin.step is None:
        return f"older than the history, which begins at step {first:,}" if first else "given"
    verb = "modified" if origin.replaces else "asserted"
    if origin.activation is None:
        return f"given: {verb} in step {origin.step:,}, outside the rules"
    accumulated = len(set(origin.activation.accumulated))
    over = f", accumulating {counted(accumulated, 'fact')}" if accumulated else ""
    return f"{verb} in step {origin.step:,} by {origin.activation}{over}"


def why_not(found: WhyNot) -> list[str]:
    """The first line is the verdict."""
    name, answer, wording = found.rule.name, found.answer, Wording(RuleQuoter(found.rule))
    if isinstance(answer, Waiting):
        verdict, *details = _waiting(answer)
    elif isinstance(answer, Fails):
        verdict = f"{name} is not on the agenda: its condition {answer.number} fails."
        details = list(wording.failure(answer.failure))
    else:
        verdict, *details = _spent(name, answer)
    notes = []
    if found.last_fired and not (isinstance(answer, Spent) and answer.step == found.last_fired):
        notes.append(f"It last fired in step {found.last_fired:,}.")
    if found.unsteady:
        notes.append("Its tests may read more than facts. They were run again just now, and saw the present.")
    return [verdict, *_indented(details), *notes]


def _waiting(answer: Waiting) -> Iterator[str]:
    own, first = answer.activation, answer.first
    if not answer.in_focus:
        yield f"{own} is on the agenda, but its module, {own.rule.module}, is not in focus."
        yield f"The focus stack holds {', '.join(reversed(answer.focus)) or 'nothing'}."
    elif not answer.ahead:
        yield f"{own} is first on the agenda."
    else:
        yield f"{own} is on the agenda, behind {counted(answer.ahead, 'other')}."
        if first.rule.module != own.rule.module:
            yield f"{first} is first: its module, {first.rule.module}, has the focus."
        elif first.salience != own.salience:
            yield f"{first} is first: its salience is {first.salience}, against {own.salience}."
        else:
            yield f"{first} is first: the salience is equal,"
            yield f"and the {answer.strategy} strategy prefers {_PREFERS[answer.strategy]}."


def _spent(name: str, answer: Spent) -> Iterator[str]:
    on = f" on {labels(answer.partial.elements)}" if answer.partial.elements else ""
    if answer.step:
        yield f"{name} has already fired{on}, in step {answer.step:,}."
        needs = "one of those facts asserted anew" if on else "to stop matching, and then match anew"
        yield f"A rule fires once for each match. To fire again, it needs {needs}."
    else:
        yield f"{name} is not on the agenda, though its conditions hold{on}."
        yield "Either it fired before the history begins, or a test was false when the facts arrived."
    yield from map(repr, answer.partial.elements)


class Wording:
    def __init__(self, quoter: RuleQuoter) -> None:
        self._quoter, self._rule, self._sign = quoter, quoter.rule, variable_sign(quoter.rule)

    def failure(self, failure: Failure) -> Iterator[str]:
        yield self._quoter.condition(failure.condition)
        yield from _indented(self.reasons(failure))

    def reasons(self, failure: Failure) -> Iterator[str]:
        if isinstance(failure, Unmatched):
            yield from self._unmatched(failure)
        elif isinstance(failure, Untrue):
            for partial in failure.partials:
                read = {
                    n: v for n, v in partial.context.items() if n in failure.condition.predicate.variables
                }
                given = bindings_text(self._rule, read, self._value)
                yield f"is false{' for ' * bool(read)}{given}{_after(partial)}"
        elif isinstance(failure, Blocked):
            for partial, blockers in failure.blocks:
                cause = f"is blocked by {' and '.join(map(repr, blockers))}"
                yield (cause if blockers else "fails, because what it denies is true") + _after(partial)
        else:
            if isinstance(failure.condition, Forall):
                yield f"does not hold for {' and '.join(map(repr, failure.counterexample))}:"
            elif isinstance(failure.condition, Or):
                yield "Every alternative fails:"
            elif isinstance(failure.condition, Accumulate):
                other = f"has no value, or not the one that {failure.condition.result} has already"
                yield "has no value, since nothing matches:" if failure.failures else other
            for inner in failure.failures:
                yield from self.failure(inner)

    def _unmatched(self, failure: Unmatched) -> Iterator[str]:
        noun = "fact" if failure.relation.is_untyped else f"{failure.relation.name} fact"
        if failure.condition.classes:
            noun = f"{class_names(failure.condition)} instance"
        hint = f" Did you mean {failure.lookalike}?" if failure.lookalike else ""
        if not failure.fact_count:
            yield f"There are no {'such ' * failure.relation.is_untyped}{noun}s.{hint}"
        elif failure.unknown_field:
            yield f"No {noun} has the field {failure.unknown_field}.{hint}"
        else:
            yield f"No {noun} matches it. Nearest, of {failure.fact_count:,}:"
            for miss in failure.misses:
                yield f"{miss.element!r}{_after(miss.partial)}"
                faults = [self._fault(failure.condition, miss, fault) for fault in miss.faults]
                yield from _indented(faults or ["its fields fit one by one, but not all at once"])
        if failure.relative:
            yield f"{failure.relative!r} would match, but a pattern does not match facts of a subclass."
        if gone := failure.gone:
            cause = f", when {gone.fired.rule.name} fired" if gone.fired else ""
            yield f"{gone.element!r} would match, but was retracted in step {gone.step:,}{cause}."

    def _value(self, value: object) -> str:
        """Python's authors need to tell 'True' from True, and None from 'nil'."""
        is_python = not self._sign and type(value) in (str, bool, type(None))
        return repr(value) if is_python else value_text(value)

    def _fault(self, pattern: Pattern, miss: NearMiss, fault: Difference | Misfit) -> str:
        if isinstance(fault, Misfit):
            return _misfit(pattern, miss.element, fault)
        slot, position = pattern.slots[fault.spot.slot], fault.spot.position
        term, written = slot.terms[position], self._quoter.term(pattern, fault.spot)
        if slot.name is not None and len(slot.terms) == 1:
            field = slot.name
        elif not any(earlier.multi for earlier in slot.terms[:position]):
            field = f"field {position + 1}"
        elif not any(later.multi for later in slot.terms[position:]):
            from_end = len(slot.terms) - position
            field = "the last field" if from_end == 1 else f"field {from_end} from the end"
        else:
            return f"nothing in {slot.name or 'it'} fits {written} at that place"
        field += f" of {slot.name}" if slot.name and len(slot.terms) > 1 else ""
        start = f"{field} is {self._value(fault.value)}"
        match term.constraints:
            case (Literal(value),):
                return f"{start}, not {self._value(value)}"
            case (Variable(name),) if name in fault.context:
                return f"{start}, but {self._sign}{name} is {self._value(fault.context[name])}"
        context = bindings_text(self._rule, fault.context, self._value)
        return f"{start}, which fails {written}" + (f" where {context}" if context else "")


def _misfit(pattern: Pattern, element: Element, fault: Misfit) -> str:
    slot = pattern.slots[fault.slot]
    fields = dict(element.relation.fields(element))
    if slot.name is not None and slot.name not in fields:
        return f"it has no {'sequence at ' * slot.is_sequence}{slot.name}"
    if slot.is_sequence and type(fields.get(slot.name, ())) is not tuple:
        return f"{slot.name} is not a sequence"
    least = sum(not term.multi for term in slot.terms)
    is_prefix = element.relation.keyed and not slot.is_sequence
    wanted = f"at least {least}" if least < len(slot.terms) or is_prefix else f"{least}"
    size = counted(len(fields.get(slot.name, ())), "field")
    return f"{slot.name or 'it'} has {size}, but the pattern asks for {wanted}"


def _after(partial: PartialMatch) -> str:
    return f"  (after {labels(partial.elements)})" if partial.elements else ""


def _indented(texts: Iterable[str]) -> Iterator[str]:
    return (f"  {text}" for text in texts)
