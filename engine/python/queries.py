"""`engine.query`: matches conditions against working memory, through indexes that last from call to call.

Queries that differ only in their constants and functions share one rule of a scratch matcher. The rule starts
with a seed fact, which holds the constants, so that its joins look them up as they would any variable.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any

from ..kernel.elements import Element, FactAddress, Relation
from ..kernel.journal import Activation
from ..kernel.trees import Tree
from ..model.errors import DefruleError, LoadError
from ..model.rules import (
    Accumulate,
    AllOf,
    AnyOf,
    Condition,
    Constraint,
    Group,
    Literal,
    Negated,
    Pattern,
    RuleDef,
    Satisfies,
    Slot,
    Term,
    Test,
    Variable,
)
from ..network.runtime import Runtime
from ..network.scratch import Scratch
from .code import PythonAction, PythonCode
from .translate import Translator
from .views import python_value

MOST_SHAPES = 100  # of query, whose indexes are kept
_SEED = "__seed"


@dataclass(frozen=True)
class _Given:
    """Whichever function the present query has in this place. It reads the seed, and so waits for that."""

    number: int
    shape: Hashable
    code: PythonCode = field(compare=False)
    functions: list[Callable[..., Any]] = field(compare=False)
    specificity, position = 1, None

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.code.variables, _SEED)

    def test_tree(self, runtime: Any, readers: Mapping[str, Tree]) -> Tree:
        def call(*values: Any, **named: Any) -> Any:
            return self.functions[self.number](*values, **named)

        own = {name: reader for name, reader in readers.items() if name != _SEED}
        return replace(self.code, function=call).test_tree(runtime, own)


class _Parameters:
    """Takes the constants and the functions out of conditions."""

    def __init__(self, functions: list[Callable[..., Any]]) -> None:
        self.constants: list[object] = []
        self.functions = functions

    def condition(self, condition: Condition) -> Condition:
        if isinstance(condition, Accumulate) and condition.operand:
            condition = replace(condition, operand=self._given(condition.operand))
        if isinstance(condition, Group):
            return replace(condition, conditions=tuple(map(self.condition, condition.conditions)))
        if isinstance(condition, Test):
            return Test(self._given(condition.predicate))
        slots = (replace(slot, terms=tuple(map(self._term, slot.terms))) for slot in condition.slots)
        return replace(condition, slots=tuple(slots))

    def _term(self, term: Term) -> Term:
        """Only a term's first variable is looked up."""
        ordered = sorted(term.constraints, key=lambda constraint: type(constraint) is not Literal)
        return Term(tuple(map(self._constraint, ordered)), term.multi)

    def _constraint(self, constraint: Constraint) -> Constraint:
        match constraint:
            case Literal(value):
                self.constants.append(value)
                return Variable(f"__{len(self.constants)}")
            case Satisfies(predicate):
                return Satisfies(self._given(predicate))
            case Negated(inner):
                return Negated(self._constraint(inner))
            case AllOf(parts) | AnyOf(parts):
                return type(constraint)(tuple(map(self._constraint, parts)))
        return constraint

    def _given(self, code: Any) -> _Given:
        number = len(self.functions)
        self.functions.append(code.function)
        signature = tuple((each.name, each.kind, each.default is each.empty) for each in code.parameters)
        return _Given(number, (number, code.variables, signature, code.from_clips), code, self.functions)


class _Mirror:
    """The scratch matcher, with copies of the facts of each relation that has been asked about."""

    def __init__(self, real: Runtime) -> None:
        self.real, self.mended = real, real.mended
        self.scratch = Scratch(real, lambda error, *_: error)
        self.seed = self.scratch.relations[_SEED] = Relation(_SEED)
        self.seed.number = real.number(_SEED)
        self.rules: dict[tuple[Condition, ...], RuleDef] = {}  # the latest to be used is last
        self.made = 0
        self.copies: dict[Relation, dict[Element, Element]] = {}
        self.changed: dict[Element, object] = {}  # since the last query

    def rule(self, conditions: tuple[Condition, ...], constants: int) -> RuleDef:
        rule = self.rules.pop(conditions, None)
        if rule is None:
            if len(self.rules) >= MOST_SHAPES:
                self.scratch.remove_rule(self.rules.pop(next(iter(self.rules))))
            self.made += 1
            name = str(self.made)
            terms = [Term((Literal(name),)), *(Term((Variable(f"__{n + 1}"),)) for n in range(constants))]
            seed = Pattern(_SEED, (Slot(None, tuple(terms)),), _SEED)
            rule = RuleDef(name, (seed, *conditions), PythonAction(id, ()))
            try:
                self.scratch.add_rule(rule)
            except LoadError as error:
                raise LoadError(error.message.replace(f"rule {name} ", "the query ")) from None
        self.rules[conditions] = rule
        return rule

    def catch_up(self) -> None:
        scratch, changed = self.scratch, [*self.changed]
        self.changed.clear()
        for relation in scratch.relations.values():
            if relation not in self.copies and relation is not self.seed:
                self.copies[relation] = {}
                changed += self.real.memory.elements_of(relation)
        for element in sorted(changed, key=attrgetter("tag")):
            copies = self.copies.get(element.relation)
            if copies is None or element.alive == (element in copies):
                continue
            if element.alive:
                copies[element] = element.relation.copy(element, scratch.network.columns(element.relation))
                scratch.memory.next_index = element.index
                scratch.memory.insert(copies[element])
            else:
                scratch.memory.remove(copies.pop(element))

    def activations(self, rule: RuleDef, constants: Sequence[object]) -> list[Activation]:
        memory, seed = self.scratch.memory, self.seed.element((rule.name, *constants))
        memory.next_index = -1
        try:
            memory.insert(seed)
            return self.scratch.agenda.listing()
        finally:
            memory.remove(seed)


class Queries:
    """One engine's."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._mirror: _Mirror | None = None
        self._note: Any = None
        self._functions: list[Callable[..., Any]] = []
        self._is_busy = False
        runtime.events.retracted.append(self._limit_changes)
        runtime.events.emptied.append(self._drop)

    def matches(self, written: Sequence[Any]) -> list[dict[str, Any]]:
        if self._is_busy:
            raise DefruleError("a query's test cannot make a query")
        if not self._runtime.guard.busy:
            self._runtime.guard.check()
        translator, parameters = Translator(self._runtime, None), _Parameters(self._functions)
        try:
            self._is_busy = True
            conditions = tuple([parameters.condition(translator.condition(each)) for each in written])
            mirror, rule = self._prepared(conditions, len(parameters.constants))
            found = mirror.activations(rule, parameters.constants)
        finally:
            self._is_busy = False
            self._functions.clear()
        found.sort(key=lambda activation: [each.index for each in activation.elements if each])
        return list(map(partial(self._variables, translator), found))

    def _prepared(self, conditions: tuple[Condition, ...], constants: int) -> tuple[_Mirror, RuleDef]:
        mirror, events = self._mirror, self._runtime.events
        try:
            if mirror is None or mirror.mended != self._runtime.mended:
                self._drop()
                mirror = self._mirror = _Mirror(self._runtime)
                self._note = mirror.changed.__setitem__  # no Python code, which an interrupt could break off
                events.asserted.append(self._note)
                events.retracted.append(self._note)
            rule = mirror.rule(conditions, constants)
            mirror.catch_up()
        except BaseException:
            self._drop()
            raise
        return mirror, rule

    def _variables(self, translator: Translator, activation: Activation) -> dict[str, Any]:
        values = {name: value for name, value in activation.context.items() if not name.startswith("__")}
        for name in translator.from_clips.intersection(values):
            value = values[name]
            current = type(value) is FactAddress and self._runtime.memory.at(value.element.index)
            values[name] = self._runtime.fact(current) if current else python_value(self._runtime, value)
        return values

    def _limit_changes(self, *_: object) -> None:
        """Past this, a new mirror is quicker than catching up, and retracted facts would pile up."""
        if self._mirror and len(self._mirror.changed) > 1000 + 2 * len(self._runtime.memory):
            self._drop()

    def _drop(self) -> None:
        self._mirror = None
        for hearers in (self._runtime.events.asserted, self._runtime.events.retracted):
            if self._note in hearers:
                hearers.remove(self._note)
        self._note = None
