"""Works out what kinds of value each slot, variable and function of a program may hold.

That tells where Python's own operators do what CLIPS's would. Facts that come from outside are taken to be
like the program's own, and where it has none their fields are `Given`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from types import NoneType

from ...clips.code import Check
from ...clips.constructs import Construct, Deffunction, Defglobal, Defrule, Key, SlotDef, Template
from ...clips.functions import BUILTINS
from ...clips.parser.expressions import QUERY_TESTS
from ...kernel.elements import FactAddress
from ...kernel.host import nested
from ...model import rules
from ...model.conditions import predicates_in
from ...model.expressions import (
    Assert,
    Bind,
    Call,
    Change,
    Constant,
    Global,
    If,
    Loop,
    Node,
    Query,
    SlotOf,
    Switch,
    Variable,
    walk,
)
from ...model.values import String, WholeFloat
from ...values import to_python
from ..listing import code_of

Kinds = frozenset[type]


class Given:
    """Any field that the program does not make itself."""


class Void:
    """No value."""


NOTHING: Kinds = frozenset()
INTEGER, FLOAT, TRUTH, TEXT, FACT, MULTIFIELD, VOID = (
    frozenset([each]) for each in (int, float, bool, str, FactAddress, tuple, Void)
)
NUMBER = INTEGER | FLOAT
SYMBOL = TEXT | TRUTH | {NoneType}
FIELD = NUMBER | SYMBOL | FACT
ANY = FIELD | MULTIFIELD | VOID
_OF_RESULTS = {str: SYMBOL, String: TEXT, WholeFloat: FLOAT, NoneType: VOID}
_RESULTS = {"nth$": FIELD, "read": FIELD, "read-number": NUMBER | TEXT, "str-index": INTEGER | TRUTH}
_RESULTS |= {"readline": TEXT, "timer": FLOAT, "try": TRUTH, "with-open-file": TRUTH}
_RESULTS |= {"return": NOTHING, "break": NOTHING}
OPEN_ENDED = {"eval", "build", "funcall", "assert-string", "load", "load*", "batch*", "load-facts"}
_ANYWHERE = -1  # for a field's position


def kinds_of(value: object) -> Kinds:
    value = to_python(value)
    return frozenset([type(value)]) if type(value) in FIELD | MULTIFIELD else FACT


def may_confuse(first: Kinds, second: Kinds) -> bool:
    """Whether `==` may differ from `eq`: to Python, 1 is 1.0 and True, and a modified fact is another."""
    ours, theirs = first & (NUMBER | TRUTH), second & (NUMBER | TRUTH)
    return bool(first & second & (MULTIFIELD | FACT)) or bool(ours and theirs and len(ours | theirs) > 1)


def nodes_of(construct: Construct) -> list[Node]:
    """All its expressions. The first is its body."""
    nodes = [code_of(construct)]
    if isinstance(construct, Defrule):
        tests = predicates_in(construct.rule.conditions)
        nodes += [each.expression for each in tests if isinstance(each, Check)]
        nodes += [construct.salience] if construct.salience else []
    elif isinstance(construct, Template):
        nodes += [node for slot in construct.slots or () for node in slot.default or ()]
    return nodes


def function_key(call: Call) -> Key:
    return (Deffunction.kind, call.module or "", call.name)


class Inference:
    def __init__(self, code: dict[Construct | None, list[Node]], called_by_name: Iterable[Key]) -> None:
        """`code` is by its owner: a construct, or None for the commands."""
        self._known: dict[Hashable, Kinds] = defaultdict(frozenset)
        self._places_read: set[Hashable] = set()
        self._readers: dict[Hashable, set[Construct | None]] = defaultdict(set)
        self._waiting = dict.fromkeys(reversed(code))  # to be visited, since what they read has grown
        self._visited: Construct | None = None
        self._functions: dict[Key, list[Deffunction]] = defaultdict(list)
        flat = {owner: [each for node in nodes for each in walk(node)] for owner, nodes in code.items()}
        calls = [node for nodes in flat.values() for node in nodes if type(node) is Call]
        self._is_open = any(call.name in OPEN_ENDED - {"funcall"} and not call.module for call in calls)
        self._is_open |= any(type(n) is Change and not n.relation for nodes in flat.values() for n in nodes)
        known_callers = {function_key(call) for call in calls}.difference(called_by_name)
        for function in (each for each in code if isinstance(each, Deffunction)):
            self._functions[function.key].append(function)
            for name in function.parameters if function.key not in known_callers else ():
                self._add((function, name), ANY - VOID)
            self._add((function, function.rest), MULTIFIELD)
        for _ in range(2):
            while self._waiting:
                self._visited = self._waiting.popitem()[0]
                self._visit(self._visited, flat[self._visited])
            for place in [place for place in self._places_read if not self._known[place]]:
                self._add(place, frozenset([Given]))

    def _read(self, place: Hashable) -> Kinds:
        self._readers[place].add(self._visited)
        return self._known[place]

    def _add(self, place: Hashable, kinds: Kinds) -> None:
        if not kinds <= self._known[place]:
            self._known[place] |= kinds
            self._waiting |= dict.fromkeys(self._readers[place])

    def assume(self, owner: Construct | None, name: str, kinds: Kinds) -> None:
        """For a variable that the program does not name."""
        self._known[owner, name] = kinds

    def result(self, key: Key) -> Kinds:
        return self._known[key]

    def field(self, relation: Hashable, slot: str | None, position: int | None) -> Kinds:
        """Without a position, any of the slot's fields."""
        place = (relation, slot, position)
        self._places_read.add(place)
        if position is not None:
            self._add(place, self._read((relation, slot, _ANYWHERE)))
        return FIELD if self._is_open else self._read(place)

    def fields(self, pattern: rules.Pattern) -> Iterator[tuple[rules.Term, Kinds]]:
        for slot in pattern.slots:
            position: int | None = 0
            for term in slot.terms:
                yield term, MULTIFIELD if term.multi else self.field(pattern.relation, slot.name, position)
                position = None if term.multi or position is None else position + 1

    def _visit(self, owner: Construct | None, nodes: Sequence[Node]) -> None:
        match owner:
            case Defrule():
                self._match(owner, owner.rule.conditions, set())
            case Deffunction():
                self._add(owner.key, self._of(owner.body, owner))
            case Defglobal():
                self._add(owner.key, ANY - VOID if self._is_open else self._of(owner.value, owner))
        for node in nodes:
            match node:
                case Bind(Global(name, module)):
                    self._add((Defglobal.kind, module, name), self._of(node, owner))
                case Bind(Variable(name), values) if values:
                    self._add((owner, name), self._of(node, owner))
                case Call("return", values, None) if owner:
                    self._add(owner.key, self._of(values[0], owner) if values else VOID)
                case Call(_, arguments, str()):
                    self._pass(function_key(node), arguments, owner)
                case Loop(name, variables):
                    own = [FACT] * len(variables) if isinstance(node, Query) else [FIELD, INTEGER]
                    for variable, kinds in zip(
                        variables, [INTEGER] if "count" in name else own, strict=False
                    ):
                        self._add((owner, variable), kinds)
                case Assert(relation, fields):
                    given = {each.slot: each.values for each in fields}
                    defaults: Iterable[SlotDef] = getattr(relation, "slots", None) or ()
                    for slot in (each for each in defaults if each.name not in given):
                        self._store(relation, slot.name, slot.default or (), relation)  # type: ignore[arg-type]
                    for each in fields:
                        self._store(relation, each.slot, each.values, owner)
                case Change(_, _, fields, relation):
                    for each in fields:
                        self._store(relation, each.slot, each.values, owner)

    @nested
    def _match(self, rule: Defrule, conditions: Sequence[rules.Condition], bound: set[str]) -> None:
        for condition in conditions:
            if isinstance(condition, rules.Or):
                for branch in condition.conditions:
                    self._match(rule, [branch], set(bound))
            elif isinstance(condition, rules.Group):
                is_open = isinstance(condition, rules.And | rules.Logical)
                self._match(rule, condition.conditions, bound if is_open else set(bound))
            elif isinstance(condition, rules.Pattern):
                self._add((rule, condition.address), FACT)
                for term, kinds in self.fields(condition):
                    for each in term.constraints:
                        if isinstance(each, rules.Variable) and each.name not in bound:
                            bound.add(each.name)
                            self._add((rule, each.name), kinds)

    def _pass(self, key: Key, arguments: Sequence[Node], owner: Construct | None) -> None:
        is_spread = any(type(each) is Call and each.name == "expand$" for each in arguments)
        for function in self._functions[key]:
            for place, name in enumerate(function.parameters):
                is_known = not is_spread and place < len(arguments)
                self._add((function, name), self._of(arguments[place], owner) if is_known else FIELD)

    def _store(
        self, relation: Hashable, slot: str | None, values: Sequence[Node], owner: Construct | None
    ) -> None:
        position = 0
        for value in values:
            kinds = self._of(value, owner)
            if kinds & (MULTIFIELD | VOID):
                kinds, position = FIELD, _ANYWHERE
            kinds |= TEXT if kinds == TRUTH else NOTHING  # so that it is never taken for a Python truth
            self._add((relation, slot, position), kinds)
            self._add((relation, slot, None), kinds)
            position += position != _ANYWHERE

    def of(self, node: Node, owner: Construct | None) -> Kinds:
        return self._of(node, owner) or ANY

    def _of(self, node: Node, owner: Construct | None) -> Kinds:
        if type(node) is Constant:
            return kinds_of(node.value)
        return self._read((owner, node.name)) if type(node) is Variable else self._of_compound(node, owner)

    @nested
    def _of_compound(self, node: Node, owner: Construct | None) -> Kinds:
        def either(*nodes: Node) -> Kinds:
            return NOTHING.union(*[self._of(each, owner) for each in nodes])

        match node:
            case Global(name, module):
                return self._read((Defglobal.kind, module, name))
            case Assert() | Change():
                return FACT | TRUTH
            case SlotOf(_, name, Template() as template) if name in template.slots_by_name:
                return MULTIFIELD if template.slots_by_name[name].multi else self.field(template, name, 0)
            case Bind(_, values):
                return either(*values) if len(values) == 1 else MULTIFIELD if values else TRUTH
            case If(_, then, otherwise):
                return either(then, otherwise)
            case Switch(_, cases, default):
                return either(default, *(body for _, body in cases))
            case Loop(name) if name in QUERY_TESTS:
                return TRUTH if name == "any-factp" else MULTIFIELD
            case Loop(name, _, _, body):
                return TRUTH if name in ("while", "loop-for-count") else TRUTH | either(body)
            case Call(_, _, str()):
                return self._read(function_key(node))
            case Call("progn", steps):
                return either(steps[-1]) if steps else TRUTH
            case Call("+" | "-" | "*" | "abs" | "min" | "max" | "mod", arguments):
                kinds = [NUMBER if Given in each else each for each in map(either, arguments)]
                may_float = any(each - INTEGER and each & (FLOAT | MULTIFIELD) for each in kinds)
                return (INTEGER | FLOAT if may_float else INTEGER) if all(kinds) else NOTHING
            case Call("member$", (item, _)):
                return INTEGER | TRUTH | (either(item) & MULTIFIELD)
            case Call(name) if name in _RESULTS:
                return _RESULTS[name]
            case Call(name) if name in BUILTINS and BUILTINS[name].result.types:
                return NOTHING.union(*(_OF_RESULTS.get(each, {each}) for each in BUILTINS[name].result.types))
        return ANY
