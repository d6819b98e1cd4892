"""The network as a tree of joins, with what each holds now. Rules that begin alike share a branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum

from ..model.rules import Condition, Exists, Not, Pattern, RuleDef, Test
from ..network.expansion import Accumulated, Item, Quantified, Row, alternatives, is_test
from ..network.nodes import BetaNode, GroupInput, Join, Terminal
from ..network.runtime import Runtime
from ..printing import condition_text
from ..python.code import PythonCode
from ..python.engine import KnowledgeEngine, runtime_of
from .explaining.quoting import RuleQuoter
from .sources import full_name, rule_named


class Role(Enum):
    JOIN = "join"
    GROUP_END = "the end of the conditions inside a not or an exists"
    RULE = "rule"


@dataclass(frozen=True)
class Box:
    parent: int | None  # its place in the list
    role: Role
    text: str
    facts: int | None  # that match its own pattern, if it has one
    matches: int  # that leave it; for a rule, its activations


def topology(engine: KnowledgeEngine, names: Collection[str] = ()) -> list[Box]:
    """Each box is followed by all those below it. With `names`, only what leads to those rules."""
    runtime = runtime_of(engine)
    waiting = Counter(activation.terminal for activation in runtime.agenda.listing())
    chosen = {rule_named(runtime.rules.values(), name) for name in names}
    rules = [rule for rule in runtime.rules.values() if not chosen or rule in chosen]
    labels: dict[BetaNode, str] = {}
    for rule in rules:
        for terminal, (row, _) in zip(runtime.network.terminals[rule], alternatives(rule), strict=True):
            _label(rule, terminal.chain, row, labels)
            labels[terminal] = full_name(rule)
    children: dict[BetaNode | None, list[BetaNode]] = {}
    for node in labels:
        children.setdefault(node.parent, []).append(node)
    boxes: list[Box] = []
    pending: list[tuple[BetaNode, int | None]] = [(node, None) for node in reversed(children.get(None, []))]
    while pending:
        node, parent = pending.pop()
        pending += [(child, len(boxes)) for child in reversed(children.get(node, []))]
        if isinstance(node, Join):
            matches = runtime.upkeep.count(node.successors[0].number)
            boxes.append(Box(parent, Role.JOIN, labels[node], _facts(runtime, node), matches))
        elif isinstance(node, Terminal):
            boxes.append(Box(parent, Role.RULE, labels[node], None, waiting[node]))
        else:
            assert isinstance(node, GroupInput) and parent is not None
            boxes.append(Box(parent, Role.GROUP_END, labels[node], None, boxes[parent].matches))
    return boxes


def _facts(runtime: Runtime, join: Join) -> int | None:
    return len(set(runtime.upkeep.facts(join.alpha))) if join.alpha else None


def _label(rule: RuleDef, joins: tuple[Join, ...], row: Row, labels: dict[BetaNode, str]) -> None:
    """A test belongs to the join before it. A shared join keeps the words of the first rule that has it."""
    shares: list[list[Item]] = [] if row and not is_test(row[0]) else [[]]
    for item in row:
        if not is_test(item):
            shares.append([])
        shares[-1].append(item)
    for join, items in zip(joins, shares, strict=True):
        if join.group and isinstance(group := items[0], Quantified):
            _label(rule, join.group.chain[join.level :], group.row, labels)
            labels.setdefault(join.group, "exists" if group.exists else "not")
        labels.setdefault(join, " ".join(_text(rule, item) for item in items) or "(start)")


def _text(rule: RuleDef, item: Item) -> str:
    """A Python test says nothing unless it is quoted from the source."""
    is_python_test = isinstance(item, Test) and isinstance(item.predicate, PythonCode)
    return (RuleQuoter(rule).condition if is_python_test else condition_text)(_condition(item))


def _condition(item: Item) -> Condition:
    if isinstance(item, Accumulated):
        return item.condition
    if isinstance(item, Quantified):
        return (Exists if item.exists else Not)(tuple(map(_condition, item.row)))
    return replace(item, address=None) if isinstance(item, Pattern) else item
