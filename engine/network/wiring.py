"""Gives nodes their keys and tests: turns checks into the kernel's trees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ..kernel import trees
from ..kernel.elements import MISSING, Relation
from ..kernel.instances import ADDRESS, FIRST_COLUMNS, Concerns
from ..kernel.trees import Both, Constant, Either, HasLength, Not, Tree, equality, joined
from .checks import (
    END,
    OWN,
    RESULT,
    Check,
    Equals,
    Every,
    Field,
    Holds,
    Inverse,
    Length,
    Place,
    Same,
    Spread,
    places,
)
from .joins import JoinPlan
from .nodes import AlphaMemory, BetaNode, GroupInput, Join, Needs, Step, Terminal
from .patterns import PatternPlan

Reader = Callable[[Place], trees.Field]
_MISSING = Constant(MISSING)


class Wiring:
    """A Python Fact may lack a field. So that rules still share nodes as in CLIPS, where every slot is there,
    each node lets through whatever one of its rules could use, and a terminal sees to the rest."""

    def __init__(self, runtime: Any, root: Callable[[Relation], Step]) -> None:
        self._runtime = runtime
        self._root = root

    def step(self, step: Step, relation: Relation) -> None:
        plan, read = step.plan, self._reader(0)
        lengths = [check for check in plan.checks if type(check) is Length]
        others = [check for check in plan.checks if type(check) is not Length]
        shape = [self._tree(check, read) for check in lengths]
        if relation.keyed:
            used = [place.field.slot for place in (*places(others), plan.lookup) if place and place.field]
            slots = relation.optional([*used, plan.slot] if type(plan.slot) is Spread else used)
            shape[:0] = self._has([frozenset((OWN, relation, slot) for slot in slots)], read)
        if relation.has_instances:
            step.concerns, step.shortest_first = Concerns(), True
            shape.insert(0, step.concerns)
        step.shape = _all(shape)
        step.test = _all([self._tree(check, read) for check in others])
        step.lookup = plan.lookup and read(plan.lookup)
        if plan.split:
            step.split, step.singles_after = (
                read(Place(OWN, relation, plan.split.field)),
                plan.split.singles_after,
            )

    def alpha_memory(self, memory: AlphaMemory) -> None:
        read, relation = self._reader(0), memory.relation
        memory.hash_on(tuple([read(Place(OWN, relation, field)) for field in memory.fields]))
        tests: list[Tree] = [memory.concerns] if memory.concerns else self._has(memory.needs, read)
        for (slot, _, stop), singles_after in memory.last_splits:
            left_over = read(Place(OWN, relation, Field(slot, stop, (END, -singles_after))))  # type: ignore[arg-type]
            tests.append(trees.IsEmpty(left_over))
        memory.test = _all(tests)

    def concerns(self, memory: AlphaMemory, plan: PatternPlan) -> None:
        """An instance takes only the steps to patterns that name its class, and a slot that has changed."""
        classes = [self._runtime.number(each) for each in plan.pattern.classes]
        columns = [self._column(plan.relation, key) for key in (ADDRESS, *sorted(plan.columns, key=str))][1:]
        memory.concerns = own = Concerns()
        for concerns in filter(None, [own, *(step.concerns for step in memory.step.path())]):
            concerns.add(classes, columns)

    def node(self, node: BetaNode) -> None:
        read = self._reader(len(node.chain))
        if isinstance(node, Terminal):
            node.test = _all(self._has(_left_needs(node), read))
        elif isinstance(node, GroupInput):
            node.hash_on(tuple(map(read, node.join.places)))
            self._join(node.join)
        else:
            self._join(node)

    def _join(self, join: Join) -> None:
        read = self._reader(join.level)
        join.hash_on(tuple(map(read, join.places)))
        complete = self._has(_left_needs(join), read)
        tests = [*complete]
        if join.alpha:
            tests += self._has(_right_needs(join, join.alpha), read)
        if join.group and not join.source:
            inner = self._reader(len(join.group.chain), is_right=True)
            tests += self._has(_left_needs(join.group), inner)
            tests += [equality(read(place), inner(place)) for place in join.places]
        checks, pairs = list(join.checks), []
        # Facts that differ in the key never meet, so that is compared first.
        if join.alpha and 0 < len(join.places) < len(checks):
            keyed = {
                Same(Place(join.level, join.alpha.relation, field), place)
                for field, place in zip(join.alpha.fields, join.places, strict=True)
            }
            checks.sort(key=lambda check: type(check) is not Same or check not in keyed)
        while checks and (pair := _column_pair(checks[0], read)):
            pairs.append(pair)
            del checks[0]
        join.compare_columns(pairs)
        join.test = _all(tests + [self._tree(check, read) for check in checks])
        if join.is_negative:
            join.gate = _all(complete + [self._tree(check, read) for check in join.gate_checks])

    def accumulator(self, join: Join, plan: JoinPlan) -> None:
        assert join.group and plan.accumulate
        kind, *arguments = plan.accumulate.accumulator
        join.accumulator = partial(kind, *arguments)
        if plan.operand:
            join.operand = self._tree(plan.operand, self._reader(len(join.group.chain)))
        self._join(join)

    def terminal(self, terminal: Terminal) -> None:
        rule, read = terminal.rule, self._reader(terminal.size)
        terminal.variables = variables = {name: read(place) for name, place in terminal.scope.items()}
        used = {name: variables[name] for name in rule.action.variables if name in variables}
        held = {  # an instance may change while the action runs, so its values are read beforehand
            name: trees.Held(-1 - field.up, field.slot)
            for name, field in used.items()
            if (field.is_column or field.is_fact) and not terminal.scope[name].relation.has_instances
        }
        names = [name for name in used if name not in held]
        terminal.bindings = tuple([used[name] for name in names])
        terminal.action, terminal.room = rule.action.action_tree(self._runtime, names, held)
        terminal.salience = rule.salience_tree and rule.salience_tree(self._runtime)
        self.node(terminal)

    def _reader(self, size: int, is_right: bool = False) -> Reader:
        """For a token of `size` cells. Any later cell is the fact on the right."""

        def read(place: Place) -> trees.Field:
            level, relation, field = place
            side = (is_right, size - 1 - level) if 0 <= level < size else (True, 0)
            if relation is RESULT:
                result = trees.Field(*side, None)
                result.is_result = True
                return result
            if relation.has_instances:
                slot, start, stop = field or Field(ADDRESS)
                return trees.Field(*side, self._column(relation, slot), start, stop)
            if field is None:
                return trees.Field(*side, None, is_fact=True)
            slot, start, stop = field
            if type(slot) is Spread:
                return trees.Field(*side, self._column(relation, slot), start, stop)
            if relation.keyed:
                return trees.Field(*side, self._column(relation, start.offset if start else slot))
            return trees.Field(*side, relation.positions.get(slot), start, stop)  # type: ignore[arg-type]

        return read

    def _column(self, relation: Relation, key: Any) -> int:
        columns = self._root(relation).columns
        if relation.has_instances and not columns:
            columns.extend(FIRST_COLUMNS)
        if key not in columns:
            columns.append(key)
        return columns.index(key)

    def _has(self, alternatives: Iterable[Needs], read: Reader) -> list[Tree]:
        """The test that one of these sets of fields is all there, unless that is certain."""
        choices = dict.fromkeys(alternatives)
        if not (choices and all(choices)):
            return []

        def has_all(needs: Needs) -> Tree:
            ordered = sorted(needs, key=lambda need: (need[0], str(need[2])))
            fields = [read(Place(level, relation, Field(slot))) for level, relation, slot in ordered]
            return joined(Both, [equality(field, _MISSING, False) for field in fields])

        return [joined(Either, [has_all(needs) for needs in choices])]

    def _tree(self, check: Check, read: Reader, wanted: bool = True) -> Tree:
        if type(check) is Same:
            return equality(read(check.place), read(check.other), wanted)
        if type(check) is Equals:
            return equality(read(check.place), Constant(check.value), wanted)
        if type(check) is Inverse:
            return self._tree(check.check, read, not wanted)
        if type(check) is Holds:
            pairs = zip(check.predicate.variables, check.places, strict=True)
            tree: Tree = check.predicate.test_tree(
                self._runtime, {name: read(at) for name, at in pairs if at}
            )
        elif type(check) is Length:
            tree = self._length(check, read)
        else:
            parts = [self._tree(part, read) for part in check.checks]  # type: ignore[union-attr]
            tree = joined(Both if type(check) is Every else Either, parts)
        return tree if wanted else Not(tree)

    def _length(self, check: Length, read: Reader) -> Tree:
        level, relation, field = check.place
        if not relation.keyed or (field and type(field.slot) is Spread):
            return HasLength(read(check.place), check.least, check.exact)
        # A Python pattern matches any fact that starts with its fields. Those that are given have no gaps.
        needed = sorted({check.least - 1, *sorted(relation.optional(range(check.least)))[-1:]})
        fields = [read(Place(level, relation, Field(position))) for position in needed]  # type: ignore[arg-type]
        return joined(Both, [equality(field, _MISSING, False) for field in fields])


def _column_pair(check: Check, read: Reader) -> tuple[trees.Field, trees.Field, bool] | None:
    """For `?x` or `~?x`, where a token's column meets the fact's."""
    inner = check.check if type(check) is Inverse else check
    if type(inner) is not Same:
        return None
    right, left = read(inner.place), read(inner.other)
    is_pair = left.is_column and right.is_column and right.is_right and not left.is_right
    return (left, right, inner is check) if is_pair else None


def _all(tests: Sequence[Tree]) -> Tree | None:
    return joined(Both, tests) if tests else None


def _left_needs(node: BetaNode) -> list[Needs]:
    """The fields that a token must have to get on at `node`, less those that it is sure to have."""
    if not all(node.needs):
        return []
    certain = frozenset.intersection(*node.parent.needs) if node.parent else frozenset()
    return [frozenset(need for need in needs if need[0] < len(node.chain)) - certain for needs in node.needs]


def _right_needs(join: Join, alpha: AlphaMemory) -> list[Needs]:
    if not all(join.needs):
        return []
    certain = {slot for _, _, slot in frozenset.intersection(*alpha.needs)}
    return [
        frozenset(need for need in needs if need[0] == join.level and need[2] not in certain)
        for needs in join.needs
    ]
