"""The lines that CLIPS's `watch` prints."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from ..kernel.elements import Element
from ..kernel.events import Listener
from ..kernel.journal import Activation
from ..model.errors import DefruleError
from ..model.values import written
from .engine import KnowledgeEngine, runtime_of

Write = Callable[[str], object]


class _Lines(Listener):
    def __init__(self, write: Write) -> None:
        self.write = write
        self.exceptions: set[str] = set()  # rules or relations that are left out
        self.only = False  # the exceptions are instead the only ones shown

    def shows(self, name: str) -> bool:
        return (name in self.exceptions) == self.only


class _Facts(_Lines):
    def asserted(self, element: Element, changed: Collection[int] | None = None) -> None:
        self._line("==>", element, changed)

    def retracted(self, element: Element, changed: Collection[int] | None = None) -> None:
        self._line("<==", element, changed)

    def _line(self, arrow: str, element: Element, changed: Collection[int] | None) -> None:
        if self.shows(element.relation.name):
            self.write(f"{arrow} f-{element.index:<5} {element.relation.show(element, changed)}\n")


class _Instances(_Lines):
    def made(self, instance: Any) -> None:
        self._line("==>", instance)

    def unmade(self, instance: Any) -> None:
        self._line("<==", instance)

    def _line(self, arrow: str, instance: Any) -> None:
        if self.shows(instance.layout.name):
            self.write(f"{arrow} instance [{instance.name}] of {instance.layout.name}\n")


class _Slots(_Lines):
    def slot_set(self, instance: Any, slot: Any, value: object) -> None:
        if self.shows(instance.layout.name):
            storage = "shared" if slot.shared else "local"
            self.write(f"::= {storage} slot {slot.name} in instance {instance.name} <- {written(value)}\n")


class _Rules(_Lines):
    def fired(self, activation: Activation, count: int) -> None:
        if self.shows(activation.rule.name):
            self.write(f"FIRE {count:4} {activation}\n")


class _Activations(_Lines):
    def activated(self, activation: Activation) -> None:
        self._line("==>", activation)

    def deactivated(self, activation: Activation) -> None:
        self._line("<==", activation)

    def _line(self, arrow: str, activation: Activation) -> None:
        if self.shows(activation.rule.name):
            labels = ",".join(map(_label, activation.elements))
            self.write(f"{arrow} Activation {activation.salience:<6} {activation.rule.name}: {labels}\n")


def _label(element: Any) -> str:
    if element and element.relation.has_instances and element.relation.instance(element).is_deleted:
        return f"<stale instance {element.label}>"
    return str(element.label) if element else "*"


class _Focus(_Lines):
    def focused(self, module: str, previous: str | None) -> None:
        self.write(f"==> Focus {module}" + (f" from {previous}\n" if previous else "\n"))

    def unfocused(self, module: str, following: str | None) -> None:
        self.write(f"<== Focus {module}" + (f" to {following}\n" if following else "\n"))


ITEMS = {"facts": _Facts, "rules": _Rules, "activations": _Activations, "focus": _Focus}
ITEMS |= {"instances": _Instances, "slots": _Slots}


class Watcher:
    """Prints an engine's facts, rules, activations, focus, instances or slots as they change."""

    def __init__(
        self, engine: KnowledgeEngine, items: Iterable[str] = (), write: Write | None = None
    ) -> None:
        self._runtime = runtime_of(engine)
        self._write = write or self._runtime.write
        self.watching: dict[str, _Lines] = {}
        for item in items:
            self.watch(item)

    def watch(self, item: str, names: Collection[str] = ()) -> None:
        """With `names`, only for those rules or relations."""
        if item not in ITEMS:
            raise DefruleError(f"cannot watch {item!r}; choose from {', '.join(ITEMS)}")
        if item not in self.watching:
            self.watching[item] = ITEMS[item](self._write)
            self.watching[item].only = True
            self._runtime.listen(self.watching[item])
        lines = self.watching[item]
        if not names:
            lines.only, lines.exceptions = False, set()
        elif lines.only:
            lines.exceptions |= set(names)
        else:
            lines.exceptions -= set(names)

    def unwatch(self, item: str, names: Collection[str] = ()) -> None:
        lines = self.watching.get(item)
        if lines and not names:
            self._runtime.unlisten(self.watching.pop(item))
        elif lines and lines.only:
            lines.exceptions -= set(names)
        elif lines:
            lines.exceptions |= set(names)
