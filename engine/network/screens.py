"""Does without gates where a rule that only adds facts ends in `not`, as in `(not (path ?a ?c))`.

While no fact is retracted, a match that is blocked stays so. Such a join therefore only *screens*: it looks
for a blocker when a match arrives, and again when its activation comes up. It logs what it is sent, and if
its gates are wanted after all, it makes them by going through the log.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from defrule.elements import Element
from defrule.network import alpha, beta
from defrule.network.checks import START, Edge, Field, Length, Place, predicates
from defrule.network.frame import Frame
from defrule.network.nodes import End, Join, Kind, Terminal

if TYPE_CHECKING:
    from defrule.network.network import Network

Log = list[Any]  # matches from the left and facts from the right


class Screens:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.logs: dict[Join, Log | None] = {}  # None for a join that has gates

    def log(self, join: Join) -> Log | None:
        if join not in self.logs:
            self.logs[join] = [] if self._could_screen(join) else None
            if join.end and self.logs[join] is not None and _whole_fact(join):
                join.end.filled = False
        return self.logs[join]

    def _could_screen(self, join: Join) -> bool:
        network, end = self._network, join.end
        if not (join.kind is Kind.NOT and join.parent and end and end.joins == [join]):
            return False
        return (
            all(isinstance(node, Terminal) and not network.announces(node) for node in join.successors)
            and all(each.end and each.end.relation.lasting for each in (*join.chain, join))
            and not any(each.is_gated for each in join.chain)
            and not (join.gate_checks or predicates(join.checks) or end.step.splits or end.step.tests)
            and not (network.is_linked(join) or network.journal or network.resolving or join.memory)
            and not any(element.present for element in end.relation.table.values())
        )

    def is_blocked(self, frame: Frame, join: Join) -> str:
        """The condition that the match in hand has a blocker."""
        if join.end and self.log(join) is not None and (parts := _whole_fact(join)):
            values = (frame.peek(part) if type(part) is Place else frame.source.ref(part) for part in parts)
            return f"(({', '.join(values)},) in {frame.source.ref(join.end.relation.table)})"
        return beta.is_blocked(frame, join, frame.key(join.key), None)

    def give_back(self) -> None:
        """Give every join its gates."""
        for join, log in list(self.logs.items()):
            if log is not None:
                self._replay(join, log)

    def _replay(self, join: Join, log: Log) -> None:
        network, end = self._network, join.end
        assert end
        passages = {match[1:-2]: match[-2] for match in network.agenda.thinned() if match[0].parent is join}
        self.logs[join], end.filled = None, True
        end.memory.clear()
        network.forget(join)
        from_left = network.routines.get(beta.from_left, join)
        from_right = alpha.walk(network, network.layout.trees[end.relation], end.relation, alpha.towards([end]))
        stacks = [(node.level.matches, len(node.level.matches)) for node in join.successors if isinstance(node, Terminal)]
        for item in log:
            (from_right if type(item) is Element else from_left.call)(item)
        for matches, height in stacks:
            del matches[height:]
        for bucket in join.memory.values():
            for gate in bucket:
                gate[0] = gate[0] and passages.get(gate[2][1:], gate[0])


def _whole_fact(join: Join) -> list[Any]:
    """The place or the literal of each value, if the pattern gives them all: the table can then answer."""
    assert join.end
    relation, steps = join.end.relation, list(join.end.step.path())
    checks = [check for step in steps for check in step.plan.checks]
    lengths = [check.least for check in checks if type(check) is Length and check.exact]
    if relation.keyed or join.checks or len(lengths) < len(checks):
        return []
    given: dict[Field | None, Any] = dict(zip(join.end.key, join.key, strict=True))
    for step in steps:
        if step.parent and step.parent.plan.lookup:
            given[step.parent.plan.lookup.field] = step.key
    fields = [*map(Field, relation.slots or ()), *(Field(None, Edge(START, at)) for at in range(sum(lengths)))]
    return [given[field] for field in fields] if given.keys() == set(fields) else []
