"""One engine's instances, and how their changes reach the network and the journal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython

from ..model.errors import EvaluationError
from ..model.values import written
from .elements import Element, Relation
from .guard import BUSY
from .instances import FIRST_INDEX, Concerns, Instance, Layout, Shared, Slot
from .memory import WorkingMemory
from .nodes import Node
from .trees import Context
from .upkeep import Upkeep

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from .elements import NAME_TYPE, code_of, traced_element
    from .matcher import unlink
    from .records import *

ARRIVES, CHANGES, LEAVES = 1, 2, 3


class Population:
    """What is rare is left to `system`, which is a `clips.objects.system.ObjectSystem`."""

    def __init__(self, context: Context, upkeep: Upkeep, relation: Relation, system: Any) -> None:
        self.context, self.upkeep, self.relation, self.system = context, upkeep, relation, system
        self.memory: WorkingMemory = upkeep.memory
        self.matcher, self.agenda, self.guard = upkeep.matcher, upkeep.agenda, upkeep.agenda.guard
        events = self.agenda.events
        self.made, self.unmade, self.slot_set = events.made, events.unmade, events.slot_set
        self.on_message: Callable[..., Any] | None = None  # each of these while it is watched
        self.on_handler: Callable[..., Any] | None = None
        self.on_generic: Callable[..., Any] | None = None
        self.on_method: Callable[..., Any] | None = None
        self.by_name: dict[str, Instance] = {}  # oldest first
        self.layouts: list[Layout] = []
        self.primitives: dict[type, Layout] = {}
        self.columns: list[Any] = []
        self.next_index = FIRST_INDEX
        self.delays = 0  # while there are any, changes wait in the queue
        self.queue: list[Instance] = []
        self.leavers = 0  # where in the queue the next deleted instance goes: those are matched first
        self.untold: list[Instance] = []  # to the journal
        self.is_lapsing = False  # the delete handlers of one that has lost its support are running

    def named(self, name: Any) -> Instance | None:
        """Names are the same in every module, so a module before one says nothing."""
        text = str(name)
        found: Instance | None = self.by_name.get(text)
        return found if found is not None or "::" not in text else self.by_name.get(text.partition("::")[2])

    def find(self, value: Any, function: Any) -> Instance:
        if type(value) is Instance:
            if cast(Instance, value).is_deleted:
                raise EvaluationError(f"{function} cannot use [{value.name}], which has been deleted")
            return value
        if type(value) is not NAME_TYPE and type(value) is not str:
            raise EvaluationError(f"{function} expects an instance or its name, not {written(value)}")
        found = self.named(value)
        if found is None:
            raise EvaluationError(self.system.no_instance(function, value))
        return found

    def layout_of(self, value: Any, function: Any) -> Layout:
        if type(value) is Instance or type(value) is NAME_TYPE:
            return self.find(value, function).layout
        if value is None:
            raise EvaluationError(f"{function} cannot use a call that returns no value")
        return self.primitives.get(type(value)) or self.primitives[object]

    def create(self, name: Any, key: str, layout: Layout) -> Instance | None:
        """Its slots are blank. Returns None if its logical support has gone."""
        self._refuse_if_busy(layout)
        ledger = self.matcher.ledger
        if ledger.depth and ledger.refuses():
            return None
        if key in self.by_name:
            raise EvaluationError(f"[{key}] cannot be made again, since its delete handlers keep it")
        instance: Instance = Instance.__new__(Instance)
        instance.key = key
        instance.name, instance.layout, instance.values = name, layout, list(layout.blank)
        instance.index = self.next_index = self.next_index + 1
        instance.element = traced_element(self.relation, instance.index, (instance,))
        self.by_name[key] = instance
        layout.enrol(instance)
        for shared in layout.sharing:
            cast(Shared, shared).count += 1
        if ledger.depth:
            ledger.asserted(instance.element, True)
        self._touch(instance)
        if layout.is_reactive:
            instance.pending = ARRIVES
            push(cast(Borrowed, self.queue), cast(Borrowed, instance))
        if self.made:
            self.guard.tell(self.made, (instance,))
        self._settle()
        return instance

    def write(self, instance: Instance, slot: Slot, value: Any) -> Any:
        """Set a slot, if its access facet allows that."""
        if not slot.is_writable and not (slot.is_initable and instance.is_initialising):
            when = "only as the instance is initialised" if slot.is_initable else "only by its default"
            raise EvaluationError(f"the slot {slot.name} of [{instance.name}] is set {when}")
        return self.store(instance, slot, value)

    def store(self, instance: Instance, slot: Slot, value: Any) -> Any:
        if instance.is_deleted:
            self.find(instance, f"setting the slot {slot.name}")
        if slot.position >= len(instance.values):
            raise ValueError(f"{instance} has no slot {slot.name}")
        if slot.multi or value is None or type(value) is tuple:
            value = slot.fitted(value, instance)
        if self.context.checks_constraints:
            self.system.check(instance, slot, value)
        if self.guard.busy and slot.is_reactive:
            self._refuse_if_busy(instance.layout if slot.shared is None else None)
        if instance.given is not None:
            instance.given[slot.position] = instance.is_initialising
        if slot.shared is None:
            self._changed(instance, slot)
            replace_at(cast(Borrowed, instance.values), slot.position, cast(Borrowed, value))
            if instance.pending == CHANGES and size_of(cast(Borrowed, slot.columns)):
                self._reread(instance, slot.columns, False)
        else:
            self._share(slot, value)
        if size_of(cast(Borrowed, self.slot_set)):
            self.guard.tell(self.slot_set, (instance, slot, value))
        self._settle()
        return value

    def _share(self, slot: Slot, value: Any) -> None:
        sharers: list[Instance] = self._sharers(slot)
        sharer: Instance
        for sharer in sharers:
            self._changed(sharer, sharer.layout.slot(slot.name))
        slot.shared.value = value  # type: ignore[union-attr]
        for sharer in sharers:
            if sharer.pending == CHANGES:
                self._reread(sharer, sharer.layout.slot(slot.name).columns, False)

    def _sharers(self, slot: Slot) -> list[Instance]:
        """Those that must hear of a change to a shared slot: only if something would notice."""
        found: list[Instance] = []
        layout: Layout
        for layout in slot.shared.layouts:  # type: ignore[union-attr]
            if layout.slot(slot.name).columns or self.agenda.journal is not None or self.agenda.reads_tags():
                found += layout.instances()
        return found

    def delete(self, instance: Instance) -> None:
        if instance.is_deleted:
            return
        self._refuse_if_busy(instance.layout)
        if instance.is_initialising:
            raise EvaluationError(f"[{instance.name}] cannot be deleted while it is being initialised")
        self._drop(instance)
        if instance.pending == ARRIVES or not instance.layout.is_reactive:
            instance.pending = 0
            instance.element = None  # type: ignore[assignment]
        elif instance.pending:
            instance.pending, self.leavers = LEAVES, max(self.leavers, self.queue.index(instance) + 1)
        else:
            instance.pending = LEAVES
            self.queue.insert(self.leavers, instance)
            self.leavers += 1
        self._settle()

    def hold(self) -> None:
        """Delay matching until the `resume` that answers this."""
        self.delays += 1

    def resume(self) -> None:
        self.delays -= 1
        for position in range(0 if self.delays else len(self.queue)):  # they count as having changed together
            cast(Instance, self.queue[position]).recency = self.memory.clock
        self._settle()

    def _refuse_if_busy(self, layout: Layout | None) -> None:
        if self.guard.busy and (layout is None or layout.is_reactive):
            raise EvaluationError(BUSY)

    def _touch(self, instance: Instance) -> None:
        """It is about to change."""
        if self.agenda.journal is None:
            instance.is_told = True
            if instance.version is not None:
                instance.version = None
        elif not instance.is_untold:
            if instance.is_told:
                instance.shown()
            instance.is_untold = True
            self.untold.append(instance)
        instance.tag = instance.recency = self.memory.clock = self.memory.clock + 1

    def _changed(self, instance: Instance, slot: Slot) -> None:
        self._touch(instance)
        if slot.is_reactive and instance.layout.is_reactive and instance.pending != ARRIVES:
            if instance.pending and size_of(cast(Borrowed, slot.columns)):
                instance.changed = cast(list, instance.changed) + slot.columns  # type: ignore[type-arg]
            elif not instance.pending and (size_of(cast(Borrowed, slot.columns)) or self.delays):
                instance.pending, instance.changed = CHANGES, slot.columns
                push(cast(Borrowed, self.queue), cast(Borrowed, instance))
            elif not instance.pending:
                self._retag(instance.element, instance.tag)

    def _retag(self, element: Element, tag: Code) -> None:
        if element.entries:
            self.agenda.fix_order()
        element.tag = tag

    def _drop(self, instance: Instance) -> None:
        if self.unmade:
            self.guard.tell(self.unmade, (instance,))
        self._touch(instance)
        instance.is_deleted = True
        del self.by_name[instance.key]
        instance.layout.strike(instance)
        for shared in instance.layout.sharing:
            cast(Shared, shared).count -= 1
        self.matcher.ledger.forget(instance.element)

    def _tell(self) -> None:
        """To the journal, a change is one version going and another coming."""
        journal, untold = self.agenda.journal, self.untold
        self.untold = []
        instance: Instance
        for instance in untold:
            if journal is not None and instance.is_told and instance.version is not None:
                self._record(instance.version, False)
            instance.is_told, instance.is_untold = True, False
            if not instance.is_deleted:
                instance.version = None
                if journal is not None:
                    self._record(instance.shown(), True)

    def _record(self, version: Element, added: bool) -> None:
        self.agenda.journal.note_fact(version, added)  # type: ignore[union-attr]
        self.guard.tell(self.agenda.events.recorded, (added, version))

    def _settle(self) -> None:
        """Match what waits, unless it is delayed."""
        if not self.delays and size_of(cast(Borrowed, self.untold)):
            self._tell()
        if not self.delays and size_of(cast(Borrowed, self.queue)) and not self.guard.busy:
            self._match_queue()

    def _match_queue(self) -> None:
        """It is `Guard.change` written out."""
        guard = self.guard
        if guard.spoiled:
            guard.check()
        try:
            guard.busy = True
            guard.changes += 1
            for position in range(len(self.queue)):
                self._match(cast(Instance, self.queue[position]))
            while size_of(cast(Borrowed, self.queue)):
                take_out(cast(Borrowed, self.queue), size_of(cast(Borrowed, self.queue)) - 1)
            self.leavers = 0
            self.memory.drop_unsupported(True)
            guard.busy = False
        finally:
            if guard.busy:
                guard.busy, guard.spoiled, guard.failure = False, True, None
        if guard.failure is not None:
            guard.report()
        if self.memory.lapsed:
            self.delete_lapsed()

    def _match(self, instance: Instance) -> None:
        pending, instance.pending = instance.pending, 0
        if pending == LEAVES:
            self._leave(instance)
        elif pending:
            self._retag(instance.element, instance.recency)
            if pending == CHANGES:
                self._rematch(instance)
            elif self.columns:
                self._fill(instance)
                self.matcher.enter(instance.element, 0)

    def _fill(self, instance: Instance) -> None:
        """Give the network's element the values that the instance has now."""
        cells = new_tuple(len(self.columns))
        for column in range(len(self.columns)):
            put(cells, column, self._cell(instance, column))
        self.upkeep.refill(instance.element, finished(cells))

    def _cell(self, instance: Instance, column: Index) -> Any:
        source = instance.layout.sources[column] if column < len(instance.layout.sources) else None
        if source is None:
            return instance.name if column == 2 else instance.layout.name if column == 1 else instance
        return cast(Slot, source).in_column(self.columns[column], instance.read(cast(Slot, source)))

    def _reread(self, instance: Instance, columns: list[Any], resizes: bool) -> None:
        """Tests see a new value at once, even in the matches that are still to be made again.

        Those hold positions in multifields, so one of another length waits until they have gone.
        """
        element = instance.element
        for position in range(len(columns)):
            column = number_at(cast(Borrowed, columns), position)
            if column < element.size:
                new = self._cell(instance, column)
                if resizes or type(new) is not tuple or len(new) == size_of(element.items[column]):
                    element.codes[column] = code_of(new)
                    replace_value(element, column, cast(Borrowed, new))

    def _rematch(self, instance: Instance) -> None:
        """Only in the alpha memories of the patterns that name a slot that has changed."""
        matcher, element = self.matcher, instance.element
        changed: list[int] = instance.changed  # type: ignore[assignment]
        if not changed:
            instance.changed = None
            return
        instance.matching = changed
        newer: Record = NO_RECORD
        entry = element.entries
        while entry:
            older = entry.older
            if cast(Concerns, cast(Node, matcher.nodes[entry.node]).concerns).admits(instance):
                unlink(matcher.table, entry)
                while entry.child:
                    matcher.discard(entry.child, True)
                if entry.blocked:
                    matcher._release(entry)
                if newer:
                    newer.older = older
                else:
                    element.entries = older
                free_entry(matcher.pool, entry)
            else:
                newer = entry
            entry = older
        if element.fits is not None:
            fits: list[Any] = []
            entry = element.entries
            while entry:
                if entry.cuts:
                    fits.append(cast(object, entry.cuts))
                entry = entry.older
            element.fits = fits
        instance.changed = None
        for column in changed:
            if type(cast(object, element.items[small_value(column)])) is tuple:
                self._reread(instance, changed, True)
                break
        matcher.enter(element, 0)
        instance.matching = None

    def _leave(self, instance: Instance) -> None:
        self.matcher.leave(instance.element)
        instance.element = None  # type: ignore[assignment]

    def lapse(self, element: Element) -> None:
        """It has lost its logical support, within a change. A program's own handlers run after that."""
        if element.relation is not self.relation or element.values[0].is_deleted:
            return
        instance: Instance = element.values[0]
        if instance.is_initialising or self.system.has_own_delete(instance.layout):
            self.memory.lapsed.append(instance)
            return
        self._drop(instance)
        instance.pending = 0
        if not self.delays:
            self._tell()
        self._leave(instance)

    def delete_lapsed(self) -> None:
        """Whatever else has lost its support, or loses it meanwhile, waits for each one's handlers."""
        if self.is_lapsing:
            return
        memory, self.is_lapsing = self.memory, True
        try:
            while memory.lapsed:
                try:
                    if not memory.lapsed[0].is_deleted:
                        self.system.send("delete", memory.lapsed[0])
                finally:
                    del memory.lapsed[0]
                self.guard.change(lambda: memory.drop_unsupported(True))
        finally:
            self.is_lapsing = False
            if memory.ledger.unsupported:  # after an error
                self.guard.change(lambda: memory.drop_unsupported(False))

    def adopt(self, columns: list[Any], layouts: list[Any]) -> None:
        """Take up new classes, and the columns that the network has now. It only ever adds to them."""
        is_wider = len(columns) > len(self.columns)
        self.columns = columns[:] if is_wider else self.columns
        self.layouts += layouts
        numbers = {column: number for number, column in enumerate(self.columns)}
        slot: Slot
        layout: Layout
        for layout in self.layouts if is_wider else layouts:
            layout.sources = [None] * len(self.columns)
            for slot in layout.parts:
                wanted = [(slot.name,)] if slot.multi else [slot.name, (slot.name,)]
                slot.columns = [numbers[column] for column in wanted if column in numbers]
                for column in slot.columns:
                    layout.sources[column] = slot
        instance: Instance
        for instance in [*self.by_name.values(), *self.queue] if is_wider else ():
            if instance.layout.is_reactive and instance.element is not None and instance.pending != ARRIVES:
                seen = instance.element.values
                wider = (*seen, *[self._cell(instance, new) for new in range(len(seen), len(self.columns))])
                self.upkeep.refill(instance.element, wider)

    def elements(self) -> list[Element]:
        """The network's, of the instances that it has heard of."""
        return [
            cast(Instance, each).element
            for each in self.by_name.values()
            if cast(Instance, each).layout.is_reactive and cast(Instance, each).pending != ARRIVES
        ]

    @property
    def calls(self) -> int:
        """How many functions, handlers and methods are under way."""
        return self.context.calls

    def is_empty(self) -> bool:
        return not self.by_name and not self.queue

    def versions(self) -> dict[int, Element]:
        """By index."""
        self._tell()
        return {cast(Instance, each).index: cast(Instance, each).shown() for each in self.by_name.values()}

    def forget_matches(self) -> None:
        """The matcher has dropped every record. Whatever is matched again is matched as it is now."""
        instance: Instance
        for instance in [*self.by_name.values(), *self.queue]:
            instance.pending, instance.changed, instance.matching = 0, None, None
            if instance.element is not None:
                instance.element.entries = instance.element.supports = NO_RECORD
        self.queue, self.leavers = [], 0
        for instance in self.by_name.values():
            if self.columns and instance.layout.is_reactive:
                self._fill(instance)

    def abandon(self) -> None:
        """Delete every instance, whatever its handlers would say."""
        instance: Instance
        for instance in list(self.by_name.values()):
            instance.is_initialising = False
            self.delete(instance)
