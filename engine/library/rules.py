"""A Python rule as a rule over CLIPS's templates."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any, cast

from ..clips.constructs import Template
from ..kernel import calls
from ..kernel.elements import Relation
from ..kernel.trees import Constant, Tree
from ..model.rules import (
    THIS,
    Accumulate,
    AllOf,
    AnyOf,
    Group,
    Negated,
    Pattern,
    RuleDef,
    Satisfies,
    Slot,
    Term,
    Test,
)
from ..model.values import is_symbol
from ..python.code import PythonAction, PythonCode, PythonOperand
from ..python.translate import translate
from .values import python_value


class _Exact(PythonCode):
    """It takes CLIPS's values without losing their kinds."""

    __slots__ = ()

    def _converted(self, values: Mapping[str, Tree]) -> dict[str, Tree]:
        return {
            name: calls.Call(python_value, [calls.TheEngine(), tree]) if name in self.from_clips else tree
            for name, tree in values.items()
        }


class _Action(_Exact, PythonAction):
    __slots__ = ()


class _Operand(_Exact, PythonOperand):
    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class _Test(_Exact):
    sources: tuple[str, ...] = ()  # what each parameter gets: a variable, `self`, or nothing for `_`
    specificity: int = 1

    def test_tree(self, runtime: Any, readers: Mapping[str, Tree]) -> Tree:
        trees = {**self._converted(readers), "self": calls.TheEngine()}
        return calls.Predicate(self.function, [trees.get(name) or Constant(None) for name in self.sources])


def _as(kind: type[PythonCode], code: Any) -> Any:
    return code and kind(code.function, code.variables, code.parameters, code.from_clips)


def _test(code: Any, is_on_field: bool, accumulated: Set[str]) -> Any:
    """A field's test gets the field first. Like a TEST, it may go on to name variables, and `self`."""
    is_simple = isinstance(code.function, FunctionType)
    parameters = inspect.signature(code.function).parameters if is_simple else {}
    if not is_simple or any(each.kind is not each.POSITIONAL_OR_KEYWORD for each in parameters.values()):
        return _as(_Exact, code)
    sources = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    if is_on_field and sources[:1] != ["_"]:
        sources[:1] = [THIS]
    variables = tuple(name for name in sources if name not in ("self", "_"))
    specificity = parameters["specificity"].default if "specificity" in parameters.keys() - sources else 1
    return _Test(code.function, variables, (), {*variables} - accumulated, tuple(sources), specificity)


class _Templates:
    """Stands in for a runtime and its engine, while a class's rules are read."""

    def __init__(self, template_of: Callable[[Any], Template]) -> None:
        self.engine, self._template_of = self, template_of

    def relation(self, fact_class: Any) -> Relation:
        """Its slots have Python's names."""
        template, keywords = self._template_of(fact_class), [*fact_class.__fields__]
        multislots = {key for key, slot in zip(keywords, template.slots or (), strict=True) if slot.multi}
        return Relation(template.name, keywords or None, multislots)

    def _is_string(self, relation: Relation, where: str | int, text: str) -> bool:
        return not is_symbol(text)


def rule_of(name: str, rule: Any, template_of: Callable[[Any], Template]) -> RuleDef:
    accumulated: set[str] = set()  # these variables hold Python's values already

    def adapted(part: Any) -> Any:
        match part:
            case Accumulate(parts):
                accumulated.add(part.result)
                return replace(
                    part, conditions=tuple(map(adapted, parts)), operand=_as(_Operand, part.operand)
                )
            case Group(parts) | AllOf(parts) | AnyOf(parts):
                return type(part)(tuple(map(adapted, parts)))
            case Pattern(fact_class, slots):
                template = template_of(fact_class)
                names = dict(zip(fact_class.__fields__, template.slots_by_name, strict=True))  # type: ignore[attr-defined]
                slots = tuple(Slot(names.get(slot.name), tuple(map(adapted, slot.terms))) for slot in slots)
                return replace(part, relation=template, slots=slots)
            case Term(constraints, multi):
                return Term(tuple(map(adapted, constraints)), multi)
            case Negated(inner):
                return Negated(adapted(inner))
            case Satisfies(code) | Test(code):
                return type(part)(_test(code, type(part) is Satisfies, accumulated))
        return part

    found: Any = translate(name, rule, cast(Any, _Templates(template_of)))
    action = _as(_Action, found.action)
    return replace(found, conditions=tuple(map(adapted, found.conditions)), action=action)  # type: ignore[no-any-return]
