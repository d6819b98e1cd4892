"""Gives nodes their keys and tests: turns checks into the kernel's trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ..kernel.elements import MISSING, Relation
from ..kernel.instances import ADDRESS, FIRST_COLUMNS, Concerns
from ..kernel.trees import (
    Both,
    Constant,
    Either,
    Field,
    HasLength,
    Held,
    IsEmpty,
    Not,
    Tree,
    equality,
    joined,
)
from .checks import END, RESULT, Check, Equals, Holds, Inverse, Length, Place, Same, Several, Spread, places
from .joins import JoinPlan
from .nodes import AlphaMemory, BetaNode, GroupInput, Join, Needs, Step, Terminal
from .patterns import PatternPlan, Scope

_MISSING = Constant(MISSING)


class Wiring:
    """A Python Fact may lack a field. So that rules still share nodes as in CLIPS, where every slot is there,
    each node lets through whatever one of its rules could use, and a terminal sees to the rest."""

    def __init__(self, runtime: Any, root: Callable[[Relation], Step]) -> None:
        self._runtime = runtime
        self._root = root
        self._size = 0  # of the tokens at the node in hand. Any later cell is the fact on the right.
        self._is_right = False  # the tokens come from the right too, as a group's do

    def step(self, step: Step, fact: Place) -> None:
        plan, self._size = step.plan, 0
        shape = [self._tree(check, True) for check in plan.checks if type(check) is Length]
        others = [check for check in plan.checks if type(check) is not Length]
        if fact.relation.keyed:
            used = places(others) if plan.lookup is None else [plan.lookup]
            used += [fact.field(plan.slot, None, None)] if type(plan.slot) is Spread else []
            slots = [fact.field(place.slot, None, None) for place in used if place.is_optional]
            shape[:0] = self._has([frozenset(slots)])
        if fact.relation.has_instances:
            step.concerns, step.shortest_first = Concerns(), True
            shape.insert(0, step.concerns)
        step.shape, step.test = _all(shape), _all(self._trees(others))
        if plan.lookup is not None:
            step.lookup = self._read(plan.lookup)
        if plan.split is not None:
            step.split, step.singles_after = self._read(plan.split.place), plan.split.singles_after

    def alpha_memory(self, memory: AlphaMemory) -> None:
        self._size = 0
        memory.hash_on(self._read_all(memory.fields))
        tests: list[Tree] = self._has(memory.needs) if memory.concerns is None else [memory.concerns]
        for split in memory.last_splits:
            left_over = split.place.field(split.place.slot, split.place.stop, (END, -split.singles_after))
            tests.append(IsEmpty(self._read(left_over)))
        memory.test = _all(tests)

    def concerns(self, memory: AlphaMemory, plan: PatternPlan) -> None:
        """An instance takes only the steps to patterns that name its class, and a slot that has changed."""
        classes = [self._runtime.number(each) for each in plan.pattern.classes]
        columns = [self._column(plan.relation, key) for key in (ADDRESS, *sorted(plan.columns, key=str))][1:]
        memory.concerns = own = Concerns()
        for concerns in filter(None, [own, *[step.concerns for step in memory.step.path()]]):
            concerns.add(classes, columns)

    def node(self, node: BetaNode) -> None:
        if type(node) is Terminal:
            self._last_test(node)
        elif type(node) is GroupInput:
            self._group_input(node)
        else:
            self._join(node)  # type: ignore[arg-type]

    def _last_test(self, terminal: Terminal) -> None:
        self._size = terminal.size
        terminal.test = _all(self._has_left(terminal.needs, terminal.parent))

    def _group_input(self, group: GroupInput) -> None:
        self._size = group.level
        group.hash_on(self._read_all(group.join.places))
        self._join(group.join)

    def _join(self, join: Join) -> None:
        self._size = join.level
        join.hash_on(self._read_all(join.places))
        complete = self._has_left(join.needs, join.parent)
        tests = complete[:]
        if join.alpha is not None and all(join.needs):
            tests += self._has(_right_needs(join, join.alpha))
        if join.group is not None and join.source is None:
            self._size, self._is_right = join.group.level, True
            tests += self._has_left(join.group.needs, join.group.parent)
            inner = self._read_all(join.places)
            self._size, self._is_right = join.level, False
            tests += map(equality, join.key, inner)
        checks = _key_first(join)
        pairs: list[Any] = []
        while len(pairs) < len(checks) and (pair := self._column_pair(checks[len(pairs)])):
            pairs.append(pair)
        join.compare_columns(pairs)
        join.test = _all(tests + self._trees(checks[len(pairs) :]))
        if join.is_negative:
            join.gate = _all(complete + self._trees(join.gate_checks))

    def _column_pair(self, check: Any) -> tuple[Field, Field, bool] | None:
        """For `?x` or `~?x`, where a token's column meets the fact's."""
        inner = check.check if type(check) is Inverse else check
        if type(inner) is not Same:
            return None
        right, left = self._read(inner.place), self._read(inner.other)
        is_pair = left.is_column and right.is_column and right.is_right and not left.is_right
        return (left, right, inner is check) if is_pair else None

    def accumulator(self, join: Join, plan: JoinPlan) -> None:
        assert join.group and plan.accumulate
        kind, *arguments = plan.accumulate.accumulator
        join.accumulator = partial(kind, *arguments)
        if plan.operand is not None:
            self._size = join.group.level
            join.operand = self._tree(plan.operand, True)
        self._join(join)

    def terminal(self, terminal: Terminal, scope: Scope) -> None:
        rule, self._size = terminal.rule, terminal.size
        terminal.variables = {name: self._read(place) for name, place in scope.items()}
        held = {}
        for name, place in scope.items():
            field = terminal.variables[name]
            # An instance may change while the action runs, so its values are read beforehand.
            if (field.is_column or field.is_fact) and not place.relation.has_instances:
                held[name] = Held(-1 - field.up, field.slot)
        used = rule.action.variables if len(held) < len(scope) else ()  # which is slow to find
        names = [name for name in used if name in scope and name not in held]
        terminal.bindings = tuple([terminal.variables[name] for name in names])
        terminal.action, terminal.room = rule.action.action_tree(self._runtime, names, held)
        terminal.salience = rule.salience_tree and rule.salience_tree(self._runtime)
        self._last_test(terminal)

    def _read_all(self, fields: tuple[Place, ...]) -> tuple[Field, ...]:
        return tuple([self._read(place) for place in fields])

    def _read(self, place: Place) -> Field:
        is_right, up = True, 0
        if 0 <= place.level < self._size:
            is_right, up = self._is_right, self._size - 1 - place.level
        reader: Field | None = place.readers.get(2 * up + is_right)
        if reader is None:
            reader = place.readers[2 * up + is_right] = self._reader(place, is_right, up)
        return reader

    def _reader(self, place: Place, is_right: bool, up: int) -> Field:
        relation, slot, start, stop = place.relation, place.slot, place.start, place.stop
        if relation is RESULT:
            result = Field(is_right, up, None)
            result.is_result = True
            return result
        if not place.is_field and not relation.has_instances:
            return Field(is_right, up, None, is_fact=True)
        if relation.has_instances or type(slot) is Spread:
            return Field(
                is_right, up, self._column(relation, slot if place.is_field else ADDRESS), start, stop
            )
        if relation.keyed:
            return Field(is_right, up, self._column(relation, start[1] if start else slot))
        return Field(is_right, up, relation.positions.get(slot), start, stop)

    def _column(self, relation: Relation, key: Any) -> int:
        columns = self._root(relation).columns
        if relation.has_instances and not columns:
            columns.extend(FIRST_COLUMNS)
        if key not in columns:
            columns.append(key)
        return columns.index(key)

    def _has_left(self, choices: tuple[Needs, ...], parent: Join | None) -> list[Tree]:
        """The test for the fields that a token must have to get on, less those that it is sure to have."""
        if not all(choices):
            return []
        certain = frozenset() if parent is None else parent.needs[0].intersection(*parent.needs)
        return self._has(
            [frozenset([need for need in needs if need.level < self._size]) - certain for needs in choices]
        )

    def _has(self, choices: Iterable[Needs]) -> list[Tree]:
        """The test that one of these sets of fields is all there, unless that is certain."""
        if not all(choices):
            return []
        return [joined(Either, [self._has_all(sorted(needs, key=_rank)) for needs in dict.fromkeys(choices)])]

    def _has_all(self, fields: list[Place]) -> Tree:
        return joined(Both, [equality(self._read(place), _MISSING, False) for place in fields])

    def _trees(self, checks: Iterable[Check]) -> list[Tree]:
        return [self._tree(check, True) for check in checks]

    def _tree(self, check: Any, wanted: bool) -> Tree:
        if type(check) is Same:
            return equality(self._read(check.place), self._read(check.other), wanted)
        if type(check) is Equals:
            return equality(self._read(check.place), Constant(check.value), wanted)
        if type(check) is Inverse:
            return self._tree(check.check, not wanted)
        if type(check) is Several:
            tree = joined(Both if check.every else Either, self._trees(check.checks))
        else:
            tree = self._holds(check) if type(check) is Holds else self._length(check)
        return tree if wanted else Not(tree)

    def _holds(self, check: Holds) -> Tree:
        readers = {}
        for index, name in enumerate(check.predicate.variables):
            if (place := check.places[index]) is not None:
                readers[name] = self._read(place)
        tree: Tree = check.predicate.test_tree(self._runtime, readers)
        return tree

    def _length(self, check: Length) -> Tree:
        place = check.place
        if not place.relation.keyed or type(place.slot) is Spread:
            return HasLength(self._read(place), check.least, check.exact)
        # A Python pattern matches any fact that starts with its fields. Those that are given have no gaps.
        needed = {check.least - 1, *sorted(place.relation.optional(range(check.least)))[-1:]}
        return self._has_all([place.field(position, None, None) for position in sorted(needed)])


def _rank(place: Place) -> tuple[int, str]:
    return place.level, str(place.slot)


def _all(tests: list[Tree]) -> Tree | None:
    return joined(Both, tests) if len(tests) > 1 else tests[0] if tests else None


def _key_first(join: Join) -> tuple[Check, ...]:
    """Its checks. Facts that differ in the key never meet, so that is compared first."""
    if join.alpha is None or not 0 < len(join.places) < len(join.checks):
        return join.checks
    key = [*zip(join.alpha.fields, join.places, strict=True)]
    first: list[Check] = []
    others: list[Check] = []
    for check in join.checks:
        (first if type(check) is Same and _is_in_key(check, key) else others).append(check)
    return tuple(first + others)


def _is_in_key(check: Same, key: list[tuple[Place, Place]]) -> bool:
    return (check.place.own, check.other) in key


def _right_needs(join: Join, alpha: AlphaMemory) -> list[Needs]:
    certain = alpha.needs[0].intersection(*alpha.needs)
    return [
        frozenset([need for need in needs if need.level == join.level and need.own not in certain])
        for needs in join.needs
    ]
