"""Does without gates where a rule over lasting facts ends in `not`, as in `(not (path ?a ?c))`.

While no fact is retracted, a match that is blocked stays so. Such a join therefore only *screens*: it looks
for a blocker when a match arrives, and again when its activation comes up. It logs what it is sent, and if
its gates are wanted after all, it makes them by going through the log.
"""

from __future__ import annotations

from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element
from . import alpha, beta
from .checks import START, Edge, Field, Length, Place
from .frame import Frame
from .nodes import End, Join, Kind, Terminal

if TYPE_CHECKING:
    from .network import Network

Log = list[Any]  # matches from the left and facts from the right


class Screens:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.logs: dict[Join, Log] = {}
        self.decided: set[Join] = set()

    def log(self, join: Join) -> Log | None:
        """None for a join that does not screen."""
        if join not in self.decided:
            self.decided.add(join)
            if join.end and self._could_screen(join, join.end):
                self.logs[join] = []
                join.end.filled &= not _whole_fact(join, join.end)
        return self.logs.get(join)

    def _could_screen(self, join: Join, end: End) -> bool:
        network = self._network
        return (
            join.kind is Kind.NOT
            and join.level > 0
            and end.joins == [join]  # so the order in which a blocker holds gates is in this log alone
            and all(isinstance(node, Terminal) and not network.announces(node) for node in join.successors)
            and all(node.arrivals is None for node in (join, *join.successors))
            and all(each.end and each.end.relation.lasting for each in (*join.chain, join))
            and not any(each.is_gated for each in join.chain)
            and not (join.checks or join.gate_checks or end.step.splits or end.step.tests)
            and not (network.is_linked(join) or network.journal or network.resolving or join.memory)
            and not any(element.present for element in end.relation.table.values())
        )

    def is_blocked(self, frame: Frame, join: Join) -> str:
        """The condition that the match in hand has a blocker."""
        if join.end and self.log(join) is not None and (parts := _whole_fact(join, join.end)):
            values = (frame.peek(part) if type(part) is Place else frame.source.ref(part) for part in parts)
            return f"(({', '.join(values)},) in {frame.source.ref(join.end.relation.table)})"
        return beta.is_blocked(frame, join, frame.key(join.key), None)

    def give_back(self) -> None:
        """Give every join its gates."""
        if not self.logs:
            return
        # The activations stay as they are, so the gates must take their passages.
        pending = (match for match in self._network.agenda.thinned() if match[0].parent in self.logs)
        passages = {(match[0].parent, *match[1:-2]): match[-2] for match in pending}
        while self.logs:
            join, log = self.logs.popitem()
            self._replay(join, log)
            for gate in chain.from_iterable(join.memory.values()):
                gate[0] = gate[0] and passages.get((join, *gate[2][1:]), gate[0])

    def _replay(self, join: Join, log: Log) -> None:
        network, end = self._network, join.end
        assert end
        end.filled = True
        end.memory.clear()
        network.forget(join)
        from_left = network.routines.get(beta.from_left, join)
        tree = network.layout.trees[end.relation]
        from_right = alpha.walk(network, tree, end.relation, alpha.towards([end]))
        levels = [node.level for node in join.successors if isinstance(node, Terminal)]
        heights = [len(level.matches) for level in levels]
        for item in log:
            (from_right if type(item) is Element else from_left.call)(item)
        for level, height in zip(levels, heights, strict=True):
            del level.matches[height:]


def _whole_fact(join: Join, end: End) -> list[Any]:
    """The place or the literal of each value, if the pattern gives them all: the table can then answer."""
    relation, steps = end.relation, list(end.step.path())
    checks = [check for step in steps for check in step.plan.checks]
    lengths = [check.least for check in checks if type(check) is Length and check.exact]
    if relation.keyed or len(lengths) < len(checks):
        return []
    given: list[tuple[Field | None, Any]] = list(zip(end.key, join.key, strict=True))
    given += [(s.parent.plan.lookup.field, s.key) for s in steps if s.parent and s.parent.plan.lookup]
    fields = [
        *map(Field, relation.slots or ()),
        *(Field(None, Edge(START, at)) for at in range(sum(lengths))),
    ]
    each_once = Counter(field for field, _ in given) == Counter(fields)
    return [*map(dict(given).get, fields)] if each_once else []
