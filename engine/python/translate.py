"""Translates an Experta rule to the rule model."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Real
from typing import Any

from ..kernel.elements import Relation
from ..model import rules as model
from ..model.errors import LoadError
from ..model.rules import THIS, AllOf, AnyOf, Constraint, Literal, Negated, Satisfies, Slot, Term, Variable
from ..network.runtime import Runtime
from .accumulators import Accumulation
from .code import (
    PythonAction,
    PythonCode,
    PythonOperand,
    only_value,
    parameters_of,
    position_of,
    why_never_run,
)
from .language import END, LOGICAL, MANY, SEQ
from .shapes import shapes_of
from .stock import experta
from .views import clips_value

_constraints = experta.fieldconstraint
_CONNECTED = (_constraints.ANDFC, _constraints.ORFC)
_GROUPS = {
    experta.AND: model.And,
    experta.OR: model.Or,
    experta.NOT: model.Not,
    experta.EXISTS: model.Exists,
    experta.FORALL: model.Forall,
    LOGICAL: model.Logical,
}
_PLACES = {
    SEQ: "SEQ must stand for a whole field, alone or joined by &, and not within another or after MANY",
    MANY: "MANY must stand by itself among positional fields or in a SEQ, with its constraints inside it",
    type(END): "END must be the last of a pattern's positional fields",
}


class PythonRule(model.RuleDef):
    """Its `source` is a Rule."""

    __slots__ = ()

    def stands_for(self, name: str, rule: Any) -> bool:
        assert isinstance(self.action, PythonAction)
        ours = self.name, self.action.function, self.salience, self.module, self.auto_focus
        return self.source is rule and ours == (name, rule._wrapped, *_declarations(rule))

    def __call__(self, engine: Any, /, **context: Any) -> Any:
        """Experta's programs fire an activation by calling its rule."""
        assert isinstance(self.action, PythonAction)
        wanted = {name: value for name, value in context.items() if name in self.action.variables}
        return self.action.function(engine, **wanted)


def translate(name: str, rule: Any, runtime: Runtime) -> model.RuleDef:
    function = rule._wrapped
    if function is None:
        raise LoadError("it has no action: put @Rule(...) above a method")
    salience, module, auto_focus = _declarations(rule)
    if not isinstance(rule.salience, Real):
        raise LoadError(f"salience must be a number, not {salience!r}")
    if not isinstance(module, str):
        raise LoadError(f"module must be a name, not {module!r}")
    translator = Translator(runtime, position_of(function))
    conditions = tuple(map(translator.condition, rule))
    action = translator.code(PythonAction, function, skipped=1)
    return PythonRule(
        name, conditions, action, salience, module, auto_focus, translator.position, source=rule
    )


def _declarations(rule: Any) -> tuple[int, str, bool]:
    """Experta's own Rule has only a salience."""
    return rule.salience, getattr(rule, "module", model.MAIN), bool(getattr(rule, "auto_focus", False))


class Translator:
    def __init__(self, runtime: Runtime, position: Any) -> None:
        self.runtime = runtime
        self.position = position
        self.bound: dict[str, None] = {}  # anywhere so far
        self.visible: set[str] = set()  # those that the next condition can compare with
        self.from_clips: set[str] = set()

    def code(self, kind: type[PythonCode], function: Any, skipped: int = 0) -> Any:
        _check_runs_at_once(
            function, "its action" if kind is PythonAction else "a function in its conditions"
        )
        parameters = parameters_of(function)
        if parameters and parameters[0].kind is not parameters[0].VAR_POSITIONAL:
            parameters = parameters[skipped:]
        variables = tuple(p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            variables = tuple(name for name in self.bound if not name.startswith("__"))
        return kind(function, variables, parameters, tuple(sorted(self.from_clips)))

    def condition(self, element: Any) -> model.Condition:
        if isinstance(element, experta.Fact):
            return self._pattern(element)
        if isinstance(element, experta.TEST):
            if len(element) != 1 or not callable(element[0]):
                raise LoadError("TEST takes one function")
            return model.Test(self.code(PythonCode, element[0]))
        if isinstance(element, Accumulation):
            return self._accumulate(element)
        for experta_group, group in _GROUPS.items():
            if isinstance(element, experta_group):
                return self._group(group, element)
        hint = f"; write {element.__name__}(...)" if isinstance(element, type) else ""
        raise LoadError(f"{element!r} is not a pattern or a conditional element{hint}")

    def _group(self, group: type[model.Group], element: Any) -> model.Group:
        """Alternatives do not see each other's variables, and nothing sees those inside a quantifier."""
        before, after, conditions = set(self.visible), set(self.visible), []
        for part in element:
            conditions.append(self.condition(part))
            after |= self.visible
            if group is model.Or:
                self.visible = set(before)
        self.visible = after if group in (model.And, model.Or, model.Logical) else before
        return group(tuple(conditions))

    def _accumulate(self, element: Accumulation) -> model.Accumulate:
        name, before = type(element).__name__, set(self.visible)
        if not isinstance(element.result, str):
            raise LoadError(f"the value of {name} needs a name: write AS.name << {name}(...)")
        parts = element[element.takes_operand :]
        if not parts:
            raise LoadError(
                f"{name} takes {'a variable, and then ' * element.takes_operand}the conditions to match"
            )
        conditions = tuple(map(self.condition, parts))
        operand = self._operand(name, element[0]) if element.takes_operand else None
        if element.result in self.visible - before:
            raise LoadError(f"{element.result} names both the value of {name} and a variable inside it")
        self.bound[element.result], self.visible = None, before | {element.result}
        return model.Accumulate(
            conditions, name, element.result, element.accumulator, operand, element.needs_match
        )

    def _operand(self, name: str, given: Any) -> PythonCode:
        variable = given.__bind__ if isinstance(given, experta.W) else given
        if isinstance(variable, str):
            operand = PythonOperand(only_value, (variable,), (), tuple(sorted(self.from_clips)))
        elif callable(given):
            operand = self.code(PythonOperand, given)
        else:
            raise LoadError(f"{name} takes a variable first, such as MATCH.x, or a function, not {given!r}")
        optional = {each.name for each in operand.parameters if each.default is not each.empty}
        takes_all = any(each.kind is each.VAR_KEYWORD for each in operand.parameters)
        for missing in () if takes_all else sorted({*operand.variables} - self.visible - optional):
            raise LoadError(f"{name} reads {missing}, which no pattern binds")
        return operand

    def _pattern(self, fact: Any) -> model.Pattern:
        relation = self.runtime.relation(fact.__class__)
        already, shapes = set(self.visible), shapes_of(fact, relation)
        terms = {
            (at, position): Term(self._field(value, relation, shape.slot or position), multi)
            for at, shape in enumerate(shapes)
            for position, (value, multi) in enumerate(shape.items)
        }
        _postpone_comparisons(terms, already)
        slots = [
            Slot(name, tuple(terms[at, n] for n in range(len(items))), is_sequence and relation.keyed)
            for at, (name, items, is_sequence) in enumerate(shapes)
        ]
        if fact.__bind__ is not None:
            self._bind(fact.__bind__, relation)
        return model.Pattern(fact.__class__, tuple(slots), fact.__bind__, self.position)

    def _bind(self, name: str, relation: Relation) -> None:
        self.bound[name] = None
        self.visible.add(name)
        if not relation.keyed:
            self.from_clips.add(name)

    def _field(self, value: Any, relation: Relation, where: str | int) -> tuple[Constraint, ...]:
        """Experta binds from anywhere in a constraint. The model binds at the front."""
        names = sorted(dict.fromkeys(_bindings(value, self.visible)), key=self.visible.__contains__)
        constraint = self._constraint(value, relation, where, names)
        for name in names:
            self._bind(name, relation)
        return (*map(Variable, names), *([constraint] if constraint else []))

    def _constraint(
        self, value: Any, relation: Relation, where: str | int, hoisted: list[str]
    ) -> Constraint | None:
        """None stands for a constraint that anything meets."""
        if isinstance(value, _constraints.NOTFC):
            return Negated(self._constraint(value[0], relation, where, hoisted) or AllOf(()))
        if isinstance(value, _CONNECTED):
            parts = [self._constraint(part, relation, where, hoisted) for part in value]
            kept = tuple(part for part in parts if part)
            if isinstance(value, _constraints.ORFC):
                return AnyOf(kept) if len(kept) == len(parts) else None
            return _all_of(kept)
        if isinstance(value, SEQ | MANY) or value is END:
            raise LoadError(_PLACES[type(value)])
        if not isinstance(value, _constraints.FieldConstraint):
            if isinstance(value, experta.conditionalelement.ConditionalElement):
                raise LoadError(f"{type(value).__name__} cannot be used on a field; use &, | and ~ there")
            value = experta.L(value)
        name = value.__bind__
        own: list[Constraint] = [] if name is None or name in hoisted else [Variable(name)]
        if isinstance(value, experta.L):
            literal = experta.utils.freeze(value.value)
            if not relation.keyed:
                literal = clips_value(self.runtime.engine, relation, where, literal)
            own.append(Literal(literal))
        elif isinstance(value, experta.P):
            _check_runs_at_once(value.match, "a P")
            own.append(Satisfies(PythonCode(value.match, (THIS,), (), () if relation.keyed else (THIS,))))
        return _all_of(tuple(own))


def _check_runs_at_once(function: Any, what: str) -> None:
    if reason := why_never_run(function):
        raise LoadError(f"{what} {reason}")


def _all_of(parts: tuple[Constraint, ...]) -> Constraint | None:
    return AllOf(parts) if len(parts) > 1 else parts[0] if parts else None


def _bindings(value: Any, bound: set[str], optional: bool = False) -> Iterator[str]:
    """The variables that take the field's value. Under `|` or `~`, a bound one only compares."""
    if isinstance(value, _constraints.NOTFC):
        if not isinstance(value[0], experta.W):
            yield from _bindings(value[0], bound, True)
    elif isinstance(value, _CONNECTED):
        for part in value:
            yield from _bindings(part, bound, optional or isinstance(value, _constraints.ORFC))
    elif isinstance(value, _constraints.FieldConstraint):
        name = getattr(value, "__bind__", None)
        if name is not None and not (optional and name in bound):
            yield name


def _postpone_comparisons(terms: dict[Any, Term], bound: set[str]) -> None:
    """`Pair(~MATCH.x, MATCH.x)` compares before it binds. Turn it round: bind there, and compare here."""
    seen = set(bound)
    for key in terms:
        for constraint in terms[key].constraints:
            match constraint:
                case Variable(name):
                    seen.add(name)
                case Negated(Variable(name)) if name not in seen:
                    binder = next((k for k in terms if Variable(name) in terms[k].constraints), None)
                    if binder is not None and binder != key:
                        stand_in = Variable(f"__{key[0]}_{key[1]}__{name}__")
                        rest = tuple(c for c in terms[key].constraints if c is not constraint)
                        seen.add(stand_in.name)
                        terms[key] = Term((stand_in, *rest), terms[key].multi)
                        terms[binder] = Term(
                            (*terms[binder].constraints, Negated(stand_in)), terms[binder].multi
                        )
