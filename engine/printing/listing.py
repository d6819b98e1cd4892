"""What the printers work from: a program's constructs, whichever way its rules were made."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence

from ..clips.code import Actions, Check
from ..clips.constructs import (
    ConstantFact,
    Construct,
    Deffacts,
    Deffunction,
    Defglobal,
    Defrule,
    Module,
    SlotDef,
    Template,
)
from ..clips.namespace import Namespace
from ..model.conditions import patterns_in, predicates_in
from ..model.errors import DefruleError, Position
from ..model.expressions import Assert, Constant, Fields, Node, progn, walk
from ..model.rules import (
    OBJECT,
    Pattern,
    RuleDef,
)
from ..python.engine import KnowledgeEngine, runtime_of
from ..python.members import members
from ..python.stock import experta

Printable = type[KnowledgeEngine] | KnowledgeEngine | Iterable[RuleDef]
NO_OBJECTS = "objects and generic functions are not translated"
TOO_DEEP = "it is nested too deeply"


class Unprintable(DefruleError):
    """A part of a program has no form in the language asked for."""


class Refusals(Unprintable):
    """All that cannot be printed. Its own message and position are those of the first part."""

    def __init__(self, errors: Sequence[Unprintable]) -> None:
        super().__init__(errors[0].message, errors[0].position)
        self.errors = list(errors)
        self.args = (self.errors,)

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


def constructs_of(given: Printable) -> list[Construct]:
    """In order of definition. Rules that came from no CLIPS text are last."""
    source: KnowledgeEngine | Iterable[RuleDef] = given() if isinstance(given, type) else given
    if not isinstance(source, KnowledgeEngine):
        return list(map(_construct, source))
    for name, member in members(source, experta.DefFacts).items():
        if member is not vars(KnowledgeEngine).get(name):
            raise Unprintable(f"cannot print the DefFacts {name}: it is Python code")
    namespace = getattr(source, "namespace", None)
    written = list(namespace.constructs.values()) if isinstance(namespace, Namespace) else []
    rules = runtime_of(source).rules
    known = {(each.module, each.name): each.rule.action for each in written if isinstance(each, Defrule)}
    return [*written, *(_construct(rule) for key, rule in rules.items() if known.get(key) is not rule.action)]


def _construct(rule: RuleDef) -> Defrule:
    if not isinstance(rule.action, Actions):
        raise Unprintable(f"cannot print the rule {rule.name}: its action is Python code", rule.position)
    if not all(isinstance(predicate, Check) for predicate in predicates_in(rule.conditions)):
        raise Unprintable(f"cannot print the rule {rule.name}: a test is Python code", rule.position)
    return Defrule(rule.name, rule.module, rule, None, position=rule.position)


def refusal(
    construct: Construct | None, language: str, reason: str, position: Position | None
) -> Unprintable:
    """Without a construct, it is of a command."""
    subject = f"the {construct.kind} {construct.name}" if construct else "this command"
    place = position or (construct.position if construct else None)
    return Unprintable(f"cannot print {subject} as {language}: {reason}", place)


def refuse_objects(constructs: Iterable[Construct], language: str) -> None:
    """Only rules over facts can be printed."""
    found = []
    for each in constructs:
        on_objects = any(pattern.relation == OBJECT for pattern in patterns_of(each))
        if on_objects or type(each) not in (Module, Template, Deffacts, Defglobal, Deffunction, Defrule):
            found.append(refusal(each, language, NO_OBJECTS, None))
    if found:
        raise Refusals(found)


def patterns_of(construct: Construct | None) -> Iterator[Pattern]:
    return patterns_in(construct.rule.conditions if isinstance(construct, Defrule) else ())


def has_own_default(slot: SlotDef) -> bool:
    """Whether its default is other than the one that CLIPS derives from its constraints."""
    count = (slot.constraints.cardinality[0] or 0) if slot.multi else 1
    return slot.constant_default != (slot.constraints.derived_default(),) * count


def actions_of(rule: RuleDef) -> Actions:
    assert isinstance(rule.action, Actions)
    return rule.action


def assertions(deffacts: Deffacts) -> Iterator[Assert]:
    return map(assertion, deffacts.facts)


def assertion(fact: ConstantFact | Assert, written: Container[object] = ()) -> Assert:
    """A slot at its default is left out, unless it is among those `written`."""
    if isinstance(fact, Assert):
        return fact
    if fact.template.slots is None:
        return Assert(fact.template, (Fields(None, tuple(map(Constant, fact.values))),))
    fields = []
    for slot, value in zip(fact.template.slots, fact.values, strict=True):
        values = value if isinstance(value, tuple) else (value,)
        if slot.dynamic or slot.name in written or values != slot.constant_default:
            fields.append(Fields(slot.name, tuple(map(Constant, values))))
    return Assert(fact.template, tuple(fields))


def code_of(construct: Construct) -> Node:
    """All that a construct runs, apart from a rule's tests."""
    match construct:
        case Defrule():
            return progn(*actions_of(construct.rule).statements)
        case Deffacts():
            return progn(*assertions(construct))
        case Deffunction():
            return construct.body
        case Defglobal():
            return construct.value
    return progn()


def uses_by_relation(constructs: Sequence[Construct]) -> dict[Hashable, list[Pattern | Assert]]:
    """Every pattern and assertion of each template or Fact class."""
    uses: dict[Hashable, list[Pattern | Assert]] = {}
    for construct in constructs:
        if isinstance(construct, Template):
            uses.setdefault(construct, [])
        for use in (*patterns_of(construct), *walk(code_of(construct))):
            if isinstance(use, Pattern | Assert):
                uses.setdefault(use.relation, []).append(use)
    return uses
