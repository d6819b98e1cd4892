"""The activations that wait to fire, by module and salience, and the focus stack."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heapify, heappop, heappush, heappushpop
from itertools import count
from typing import TYPE_CHECKING, Any

from ..model.errors import DefruleError
from ..model.rules import MAIN
from ..network import firing, links
from ..network.suspension import Suspension
from .activation import Activation
from .chance import Random
from .journal import Order, Removed
from .strategies import STRATEGIES

if TYPE_CHECKING:
    from ..network.runtime import Runtime

Match = tuple[Any, ...]
Ranked = tuple[Any, ...]  # a strategy's key, which ends with plus or minus the age, then the match
Heap = list[tuple[int, list[Match], "Level"]]


class Level:
    """One salience in one module. Dead matches stay until they reach the top."""

    __slots__ = ("asleep", "entry", "heap", "matches", "ranked", "salience")

    def __init__(self, salience: int, heap: Heap) -> None:
        self.salience = salience
        self.matches: list[Match] = []  # oldest first: under depth, this stack is the whole agenda
        self.ranked: list[Ranked] = []  # other strategies move them to this heap
        self.heap = heap  # the module's levels that may hold something, highest first
        self.entry = (-salience, self.matches, self)
        self.asleep = True  # not in the heap

    def ranked_by_age(self) -> list[Match]:
        return [entry[-1] for entry in sorted(self.ranked, key=lambda entry: abs(entry[-2]))]

    def push(self, match: Match) -> None:
        self.matches.append(match)
        if self.asleep:
            self.wake()

    def wake(self) -> None:
        self.asleep = False
        heappush(self.heap, self.entry)


def _is_live(match: Match) -> bool:
    return bool(match[0].is_live.call(match))


class Agenda:
    def __init__(self, runtime: Runtime) -> None:
        self.events = runtime.events
        self.fact = runtime.fact
        self.focus_stack: list[str] = []  # the top is last
        self.current_module = MAIN  # follows the focus, as in CLIPS
        self.heaps: dict[str, Heap] = {MAIN: []}
        self.draw: Callable[[], float] | None = None  # gives each new activation its lot
        self._runtime = runtime
        self._levels: dict[tuple[str, int], Level] = {}
        self._strategy = "depth"
        self._ages = count(1)
        self._swept_size = 0

    def level(self, module: str, salience: int) -> Level:
        if (module, salience) not in self._levels:
            self._levels[module, salience] = Level(salience, self.heaps.setdefault(module, []))
        return self._levels[module, salience]

    @property
    def strategy(self) -> str:
        return self._strategy

    @strategy.setter
    def strategy(self, name: str) -> None:
        if name not in STRATEGIES:
            raise DefruleError(f"there is no strategy {name!r}; choose from {', '.join(STRATEGIES)}")
        if name == self._strategy:
            return
        self._unfold()
        for level in self._levels.values():
            level.matches[:0] = level.ranked_by_age()
            level.ranked.clear()
        self._strategy = name
        self._note_order()
        self._runtime.network.regenerate()
        if name == "random" and self.draw is None:
            self.draw_lots(Random().draw)
        self._runtime.reconsider()

    def draw_lots(self, draw: Callable[[], float]) -> None:
        """From now on every activation takes a number from `draw`, as it does from CLIPS's generator."""
        unwatched = self.draw is None
        self.draw = draw
        self._runtime.reconsider()
        if unwatched and self._strategy == "random":
            for level in self._levels.values():
                for match in filter(_is_live, level.matches):
                    self._activation(match).lot = draw()

    def activate(self, match: Match) -> None:
        """Take a new match where there is more to do than to stack it."""
        terminal = match[0]
        if terminal.rule.auto_focus:
            self.focus(terminal.rule.module)
        if self._runtime.network.watched:
            activation = Activation(match, self)
            match[-1].append(activation)
            if journal := self._runtime.network.journal:
                journal.activations[id(match)] = activation
            if self.draw:
                activation.lot = self.draw()
            for hear in self.events.activated:
                hear(activation)
        terminal.level.push(match)

    def watch_pending(self) -> None:
        """Make the activations that were made unheard report when they go."""
        renewed: dict[int, Match] = {}
        old = self.oldest_first()  # held, so that their ids stay theirs
        for match in old:
            new = renewed[id(match)] = (*match[:-1], match[-1] or links.adopt(*match[1:-1]))
            new[-1].append(Activation(new, self))
        for level in self._levels.values():
            level.matches[:] = [renewed[id(match)] for match in level.matches if id(match) in renewed]
            level.ranked[:] = [(*key, renewed[id(m)]) for *key, m in level.ranked if id(m) in renewed]
            heapify(level.ranked)
        if journal := self._runtime.network.journal:
            journal.renew(renewed)

    def _note_removed(self, matches: Callable[[], list[Match]]) -> None:
        if journal := self._runtime.network.journal:
            journal.changes.append(Removed(matches()))

    def _note_order(self) -> None:
        if journal := self._runtime.network.journal:
            journal.changes.append(Order(self._strategy, tuple(self.focus_stack)))

    def thinned(self) -> list[Match]:
        """The live matches. The others are dropped."""
        self._unfold()
        self.sweep()
        return self.oldest_first()

    def oldest_first(self) -> list[Match]:
        """The live matches, a salience at a time."""
        self._unfold()
        found: list[Match] = []
        for level in self._levels.values():
            found += level.ranked_by_age()
            found += level.matches
        return list(filter(_is_live, found))

    def _activation(self, match: Match) -> Activation:
        link = match[-1]
        return link[-1] if link and isinstance(link[-1], Activation) else Activation(match, self)

    def pop_ranked(self, level: Level) -> Match | None:
        """Take out a level's best match. Often that never has to go into the heap, or even be ranked."""
        matches, ranked = level.matches, level.ranked
        if not matches:
            return heappop(ranked)[-1] if ranked else None
        if len(matches) == 1 and not ranked:
            return matches.pop()
        best = self._rank_all_but_best(level)
        return heappushpop(ranked, best)[-1] if best else self.pop_ranked(level)

    def _rank_all_but_best(self, level: Level) -> Ranked | None:
        best = None
        for match in level.matches:
            key = match[0].key.call
            if entry := key(match, next(self._ages)):
                if best is None:
                    best = entry
                elif entry < best:
                    heappush(level.ranked, best)
                    best = entry
                else:
                    heappush(level.ranked, entry)
        level.matches.clear()
        return best

    def _rank(self, level: Level) -> None:
        if best := self._rank_all_but_best(level):
            heappush(level.ranked, best)

    def lot(self, match: Match) -> float:
        return self._activation(match).lot

    def key(self, activation: Activation, strategy: str, age: int) -> Ranked:
        """Where any activation, live or not, would stand under a strategy."""
        routine = self._runtime.network.routines.get(firing.key, activation.terminal, strategy)
        entry: Ranked = routine.call(activation.match, age, activation.lot)
        return entry

    def _unfold(self) -> None:
        """Make the agenda true: match what is waiting, and put suspended searches' results in their place."""
        self._runtime.memory.settle()
        self._runtime.network.resolve_all()

        def unfolded(matches: list[Match]) -> list[Match]:
            return [
                found
                for match in matches
                for found in ((match[0].results or ()) if type(match[0]) is Suspension else (match,))
            ]

        for level in self._levels.values():
            level.matches[:] = unfolded(level.matches)

    def _top(self, module: str) -> Level | None:
        """The level that holds the module's next activation, which is then on its top."""
        heap = self.heaps.get(module)
        while heap:
            _, matches, level = heap[0]
            if self._strategy != "depth":
                self._rank(level)
                while level.ranked:
                    if _is_live(level.ranked[0][-1]):
                        return level
                    heappop(level.ranked)
            while matches:
                match = matches[-1]
                if type(match[0]) is Suspension:
                    match[0].fire.call(matches.pop())
                elif match[0].is_live.call(match):
                    return level
                else:
                    matches.pop()
            heappop(heap)
            level.asleep = True
            self._runtime.disturb()
        return None

    def advance(self) -> Level | None:
        """Pop the focus until its module has an activation."""
        if not self.focus_stack:
            self.focus(MAIN)
        while self.focus_stack:
            if level := self._top(self.focus_stack[-1]):
                return level
            self.pop_focus()
        return None

    def take(self, level: Level) -> Activation:
        activation = self._activation(heappop(level.ranked)[-1] if level.ranked else level.matches.pop())
        activation.pending = False
        return activation

    def peek(self) -> Activation | None:
        """The activation that would fire next. Unlike firing, looking leaves the focus alone."""
        self._runtime.memory.settle()
        self._runtime.network.resolve_all()
        for module in reversed(self.focus_stack or [MAIN]):
            if level := self._top(module):
                return self._activation(level.ranked[0][-1] if level.ranked else level.matches[-1])
        return None

    def get_next(self) -> Activation | None:
        self._runtime.memory.settle()
        level = self.advance()
        if level is None:
            return None
        activation = self.take(level)
        self._note_removed(lambda: [activation.match])
        return activation

    def listing(self, module: str | None = None) -> list[Activation]:
        """A module's activations, or else every module's, in the order in which they would fire."""
        self._unfold()
        if module is None:
            modules = dict.fromkeys([*reversed(self.focus_stack), *self.heaps])
        else:
            modules = {module: None}
        found: list[Match] = []
        for name in modules:
            for _, matches, level in sorted(self.heaps.get(name, ())):
                if self._strategy != "depth":
                    self._rank(level)
                found += [entry[-1] for entry in sorted(level.ranked)] or reversed(matches)
        return [self._activation(match) for match in found if _is_live(match)]

    @property
    def activations(self) -> list[Activation]:
        """As in Experta, the last is the next to fire."""
        return self.listing()[::-1]

    def remove(self, unwanted: Callable[[Activation], bool]) -> list[Activation]:
        """Take activations off the agenda, telling no one."""
        removed = [activation for activation in self.listing() if unwanted(activation)]
        gone = {id(activation.match) for activation in removed}
        self._note_removed(lambda: [activation.match for activation in removed])
        self._keep(lambda match: id(match) not in gone)
        return removed

    def sweep(self) -> int:
        self._keep(_is_live)
        self._swept_size = self._size()
        return self._swept_size

    def sweep_if_grown(self) -> None:
        if self._size() > 2 * self._swept_size:
            self.sweep()

    def _size(self) -> int:
        return sum(len(level.matches) + len(level.ranked) for level in self._levels.values())

    def _keep(self, wanted: Callable[[Match], bool]) -> None:
        for level in self._levels.values():
            if not level.asleep:
                level.matches[:] = filter(wanted, level.matches)
                level.ranked[:] = [entry for entry in level.ranked if wanted(entry[-1])]
                heapify(level.ranked)

    def clear(self) -> None:
        self._note_removed(self.oldest_first)
        self._keep(lambda _: False)

    def focus(self, module: str) -> None:
        self.current_module = module
        previous = self.focus_stack[-1] if self.focus_stack else None
        if module != previous:
            for hear in self.events.focused:
                hear(module, previous)
            self.focus_stack.append(module)
            self._note_order()
            self._runtime.disturb()

    def pop_focus(self, module: str | None = None) -> str | None:
        """Take the top module off the focus stack, or else the topmost occurrence of `module`."""
        stack = self.focus_stack
        if not stack or (module is not None and module not in stack):
            return None
        at = len(stack) - 1 - (0 if module is None else stack[::-1].index(module))
        removed = stack.pop(at)
        self._note_order()
        if stack and at == len(stack):
            self.current_module = stack[-1]
        for hear in self.events.unfocused:
            hear(removed, stack[at - 1] if at else None)
        self._runtime.disturb()
        return removed

    def __str__(self) -> str:
        return "\n".join(f"{activation.salience:<6} {activation}" for activation in self.listing())

    __repr__ = __str__
