"""Parses an object pattern. Which classes it can match is settled here, among those that exist by now."""

from __future__ import annotations

from collections.abc import Iterator

from ...model import rules as model
from ...model.rules import OBJECT, Constraint, Slot, Term
from ...model.values import InstanceName, written
from ..namespace import ResolutionError, suggestion
from ..parser.conditions import ConditionParser
from ..parser.facts import slot_forms
from ..parser.scope import Scope
from ..reader import Form
from .classes import INITIAL_OBJECT, Defclass, find_class, no_class

Classes = frozenset[Defclass]


def parse_pattern(parser: ConditionParser, form: Form, address: str | None) -> model.Pattern:
    scope = parser.scope
    visible = [*scope.namespace.visible(Defclass), *[INITIAL_OBJECT] * (INITIAL_OBJECT.name in form.text)]
    classes = frozenset(each for each in visible if each.is_reactive)
    slots = []
    for item in slot_forms(form, 1):
        name = item[0]
        holds_one = {each.slots[name][0].multi for each in classes if name in each.slots} == {False}
        terms = parser.terms(item, None, holds_one)
        is_single = len(terms) == 1 and not terms[0].multi
        if name in ("is-a", "name") and not is_single:
            raise item.error(f"{name} takes exactly one value", 0)
        if name == "is-a":
            classes, terms = _of_class(scope, item, classes, terms[0])
        elif name == "name":
            _check_name(item, terms[0])
        else:
            classes = _with_slot(item, classes, visible)
        definitions = [each.slots[name][0] for each in classes if name in each.slots]
        is_multi = any(each.multi for each in definitions)
        if not is_multi and not is_single and not any(term.multi for term in terms):
            raise item.error(f"the slot {name} holds exactly one value", 0)
        for value in _literals(terms) if definitions else ():
            if all(faults := [each.constraints.fault(value) for each in definitions]):
                scope.warn(item, 0, f"this can never match: the slot {name} {min(filter(None, faults))}")
        slots.append(Slot(name, terms, is_multi or not is_single))
    if not classes:
        raise ResolutionError("no class that is defined by now can match an object pattern", form.position)
    scope.uses.update(each.key for each in classes)
    return model.Pattern(OBJECT, tuple(slots), address, form.position, classes)


def _literals(terms: tuple[Term, ...]) -> Iterator[object]:
    return (each.value for term in terms for each in term.constraints if type(each) is model.Literal)


def _check_name(form: Form, term: Term) -> None:
    for value in _literals((term,)):
        if type(value) is not InstanceName:
            raise form.error(f"an instance's name goes in square brackets, as in [{written(value)}]", 1)


def _with_slot(form: Form, classes: Classes, visible: list[Defclass]) -> Classes:
    name = form[0]
    having = [each for each in classes if name in each.slots]
    if left := frozenset(each for each in having if each.slots[name][0].is_reactive):
        return left
    if having:
        reason = f"the slot {name} is non-reactive, so no pattern can name it"
    elif idle := next((each for each in visible if name in each.slots and not each.is_reactive), None):
        reason = f"no class that this pattern can match has the slot {name}; {idle} does, but is not reactive"
    else:
        hint = suggestion(name, {slot for each in classes for slot in each.slots})
        reason = f"no class that this pattern can match has a slot named {name}{hint}"
    raise ResolutionError(reason, form.position_of(0))


def _of_class(scope: Scope, form: Form, classes: Classes, term: Term) -> tuple[Classes, tuple[Term, ...]]:
    """The classes that are left, and what must still be tested of an instance's."""

    def admitted(constraint: Constraint) -> Classes | None:
        """None unless it is all constants."""
        match constraint:
            case model.Literal(name):
                named = find_class(scope.namespace, name) if type(name) is str else None
                if named is None:
                    place = form.position_of(form.index(name, 1))
                    raise ResolutionError(no_class(scope.namespace, written(name)), place, written(name))
                return frozenset(each for each in classes if named in each.precedence)
            case model.Negated(inner):
                return None if (found := admitted(inner)) is None else classes - found
            case model.AllOf(parts) | model.AnyOf(parts):
                known = [found for found in map(admitted, parts) if found is not None]
                combine = frozenset.intersection if type(constraint) is model.AllOf else frozenset.union
                return combine(*known) if len(known) == len(parts) else None
        return None

    found = [admitted(constraint) for constraint in term.constraints]
    left = classes.intersection(*(each for each in found if each is not None))
    if not left:
        raise ResolutionError(
            "no class that is defined by now can match this: it must be concrete and reactive. A subclass of "
            "an abstract class needs (role concrete) (pattern-match reactive)",
            form.position_of(1),
        )
    return left, (
        Term(tuple(each for each, known in zip(term.constraints, found, strict=True) if known is None)),
    )
