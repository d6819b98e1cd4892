"""Whether a Python `str` is a symbol or a string, in each slot of a CLIPS program."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from ..model.expressions import Assert, Call, Change, Constant, Node, Variable, walk
from ..model.rules import (
    AllOf,
    AnyOf,
    Condition,
    Constraint,
    Group,
    Literal,
    Negated,
    Pattern,
    Satisfies,
    Test,
)
from ..model.rules import Variable as Binding
from ..model.values import FALSE, NIL, TRUE, String, is_symbol
from .code import Actions, Check
from .constructs import ConstantFact, Construct, Deffacts, Deffunction, Defrule, Template

Place = tuple[Hashable, str | int | None]  # a template with a slot, a position, or None for any position
_COMPARISONS = ("eq", "neq", "member$")


class Texts:
    """The slot's declared type decides, then the program's own literals in that slot, then the content."""

    def __init__(self, constructs: Iterable[Construct]) -> None:
        self._symbols: defaultdict[Place, set[str]] = defaultdict(set)
        self._strings: defaultdict[Place, set[str]] = defaultdict(set)
        for construct in constructs:
            self._read(construct)

    def is_string(self, template: Template, where: str | int, text: str) -> bool:
        slot = template.slots_by_name.get(where) if isinstance(where, str) else None
        if slot and len(types := {"STRING", "SYMBOL"} & (slot.constraints.types or set())) == 1:
            return "STRING" in types
        if not is_symbol(text):  # no literal could match such a symbol
            return True
        places = [(template, where), (template, None)]
        uses = [(self._symbols.get(place, ()), self._strings.get(place, ())) for place in places]
        for symbols, strings in uses:
            if text in symbols or text in strings:
                return text not in symbols
        symbols, strings = next((pair for pair in uses if any(pair)), ((), ()))
        return bool(strings) and not symbols

    def _note(self, place: Place, values: Iterable[object]) -> None:
        for value in values:
            if type(value) is String:
                self._strings[place].add(str(value))
            elif type(value) is str and value not in (NIL, TRUE, FALSE):  # any slot may hold these
                self._symbols[place].add(value)

    def _read(self, construct: Construct) -> None:
        match construct:
            case Template():
                for slot in construct.slots or ():
                    self._note((construct, slot.name), slot.constraints.allowed)
                    if slot.constraints.types is None:  # or else its default may be a derived one
                        self._note((construct, slot.name), slot.constant_default or ())
            case Deffacts():
                for fact in construct.facts:
                    if isinstance(fact, ConstantFact):
                        self._read_fact(fact)
                    else:
                        self._read_code(fact, {})
            case Deffunction():
                self._read_code(construct.body, {})
            case Defrule():
                bound: dict[str, Place] = {}
                self._read_conditions(construct.rule.conditions, bound)
                if isinstance(construct.rule.action, Actions):
                    for statement in construct.rule.action.statements:
                        self._read_code(statement, bound)

    def _read_fact(self, fact: ConstantFact) -> None:
        slots = fact.template.slots
        for position, value in enumerate(fact.values):
            place = (fact.template, position if slots is None else slots[position].name)
            self._note(place, value if type(value) is tuple else [value])

    def _read_conditions(self, conditions: Sequence[Condition], bound: dict[str, Place]) -> None:
        for condition in conditions:
            if isinstance(condition, Group):
                self._read_conditions(condition.conditions, bound)
            elif isinstance(condition, Test) and isinstance(condition.predicate, Check):
                self._read_code(condition.predicate.expression, bound)
            for slot in condition.slots if isinstance(condition, Pattern) else ():
                is_fixed = True
                for position, term in enumerate(slot.terms):
                    is_fixed &= not term.multi
                    place = (condition.relation, slot.name or (position if is_fixed else None))  # type: ignore[union-attr]
                    self._read_constraints(term.constraints, place, bound)

    def _read_constraints(
        self, constraints: Sequence[Constraint], place: Place, bound: dict[str, Place]
    ) -> None:
        for constraint in constraints:
            match constraint:
                case Literal(value):
                    self._note(place, [value])
                case Binding(name):
                    bound.setdefault(name, place)
                case Negated(inner):
                    self._read_constraints([inner], place, bound)
                case AllOf(parts) | AnyOf(parts):
                    self._read_constraints(parts, place, bound)
                case Satisfies(Check(expression)):
                    self._read_code(expression, bound)

    def _read_code(self, code: Node, bound: dict[str, Place]) -> None:
        for node in walk(code):
            if isinstance(node, Assert | Change):
                for fields in node.fields:
                    for position, value in enumerate(fields.values):
                        self._note((node.relation, fields.slot or position), _constants([value]))
            elif isinstance(node, Call) and node.name in _COMPARISONS:
                for argument in node.arguments:
                    if isinstance(argument, Variable) and argument.name in bound:
                        self._note(bound[argument.name], _constants(node.arguments))


def _constants(nodes: Iterable[Node]) -> Iterator[object]:
    for node in nodes:
        if isinstance(node, Constant):
            yield node.value
        elif isinstance(node, Call) and node.name == "create$":
            yield from _constants(node.arguments)
