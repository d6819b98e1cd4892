"""Classes, their handlers and definstances, as plain data that any number of engines can share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...model.errors import EvaluationError
from ...model.expressions import Node, progn
from ...model.rules import MAIN
from ...model.values import written
from ..constructs import Construct, Deffunction, SlotDef
from ..namespace import Namespace, suggestion
from ..reader import Form

HANDLER_TYPES = AROUND, BEFORE, PRIMARY, AFTER = "around", "before", "primary", "after"
SELF = "self"
TURN = "<turn>"  # the variable through which a handler or a method finds the next


@dataclass(frozen=True, eq=False)
class ClassSlot(SlotDef):
    facets: Mapping[str, str] = field(default_factory=dict)  # all of them, given or not
    attributes: Mapping[str, Form] = field(default_factory=dict)  # those that are given or inherited
    message: str = ""  # by which it is given its first value

    @property
    def is_reactive(self) -> bool:
        return self.facets["pattern-match"] == "reactive"

    @property
    def is_writable(self) -> bool:
        return self.facets["access"] == "read-write"

    @property
    def is_initable(self) -> bool:
        return self.facets["access"] != "read-only"

    @property
    def is_shared(self) -> bool:
        return self.facets["storage"] == "shared" or not (self.is_initable or self.dynamic)

    @property
    def is_inherited(self) -> bool:
        return self.facets["propagation"] == "inherit"

    @property
    def is_public(self) -> bool:
        return self.facets["visibility"] == "public"

    @property
    def accessors(self) -> list[str]:
        """Which of `get` and `put` are made for it."""
        wanted = self.facets["create-accessor"]
        return [*["get"] * ("read" in wanted), *["put"] * ("write" in wanted and self.is_initable)]


@dataclass(frozen=True, eq=False)
class Defclass(Construct):
    kind = "defclass"

    superclasses: tuple[Defclass, ...] = ()
    inherited: tuple[Defclass, ...] = ()  # every superclass, most specific first
    own_slots: tuple[ClassSlot, ...] = ()
    is_abstract: bool = True
    is_reactive: bool = False

    @cached_property
    def precedence(self) -> tuple[Defclass, ...]:
        return (self, *self.inherited)

    @cached_property
    def slots(self) -> dict[str, tuple[ClassSlot, Defclass]]:
        """Each with the class that defines it. The most general come first."""
        found: dict[str, tuple[ClassSlot, Defclass]] = {}
        for owner in self.precedence:
            for slot in reversed(owner.own_slots):
                if owner is self or slot.is_inherited:
                    found.setdefault(slot.name, (slot, owner))
        return dict(reversed(found.items()))

    def lacks(self, slot: object) -> str:
        hint = suggestion(written(slot), self.slots)
        return f"the class {self.name} has no slot named {written(slot)}{hint}"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Defhandler(Construct):
    """Its name is its class's, its message and its type together. Its module is its class's."""

    kind = "defmessage-handler"

    owner: Defclass
    message: str
    type: str = PRIMARY
    parameters: tuple[str, ...] = ()
    rest: str | None = None
    body: Node = field(default_factory=progn)

    def check_count(self, count: int) -> None:
        """The receiver is not counted."""
        Deffunction(f"the handler {self}", MAIN, self.parameters, self.rest, self.body).check_count(count)

    def __str__(self) -> str:
        return f"{self.message} {self.type} in class {self.owner}"


def implicit_handler(owner: Defclass, message: str, *parameters: str, rest: str | None = None) -> Defhandler:
    return Defhandler(f"{owner} {message} {PRIMARY}", owner.module, owner, message, PRIMARY, parameters, rest)


@dataclass(frozen=True, eq=False)
class Definstances(Construct):
    kind = "definstances"

    calls: tuple[Node, ...]


def precedence_of(superclasses: Sequence[Defclass]) -> tuple[Defclass, ...] | None:
    """A class comes before its superclasses, and those in their written order; None if that cannot be.

    Within those bounds, the search goes on depth first from the class that was taken last.
    """
    if len(superclasses) == 1:
        return superclasses[0].precedence
    waiting: dict[Defclass, set[Defclass]] = {}  # each with those that must come before it
    pending = [*reversed(superclasses)]
    while pending:
        if (each := pending.pop()) not in waiting:
            waiting[each] = set()
            pending += reversed(each.superclasses)
    for row in [superclasses, *((each, *each.superclasses) for each in waiting)]:
        for earlier, later in zip(row, row[1:], strict=False):  # noqa: RUF007
            waiting[later].add(earlier)
    order: dict[Defclass, None] = {}
    ring = list(waiting)
    while ring:
        place = next((place for place, each in enumerate(ring) if waiting[each] <= order.keys()), None)
        if place is None:
            return None
        order[ring[place]] = None
        ring = ring[place + 1 :] + ring[:place]
    return tuple(order)


def _system_classes() -> dict[str, Defclass]:
    tree = {
        "OBJECT": "PRIMITIVE USER",
        "PRIMITIVE": "NUMBER LEXEME MULTIFIELD ADDRESS INSTANCE",
        "NUMBER": "INTEGER FLOAT",
        "LEXEME": "SYMBOL STRING",
        "INSTANCE": "INSTANCE-ADDRESS INSTANCE-NAME",
        "ADDRESS": "EXTERNAL-ADDRESS FACT-ADDRESS INSTANCE-ADDRESS",
    }
    classes: dict[str, Defclass] = {}
    for name in SYSTEM_ORDER:
        parents = [classes[parent] for parent, children in tree.items() if name in children.split()]
        classes[name] = Defclass(name, MAIN, tuple(parents), precedence_of(parents) or ())
    return classes


# Each comes after its superclasses, and after the earlier subclasses of those.
SYSTEM_ORDER = """OBJECT PRIMITIVE USER NUMBER INTEGER FLOAT LEXEME SYMBOL STRING MULTIFIELD ADDRESS INSTANCE
    EXTERNAL-ADDRESS FACT-ADDRESS INSTANCE-ADDRESS INSTANCE-NAME""".split()  # noqa: SIM905
SYSTEM = _system_classes()
USER = SYSTEM["USER"]
INITIAL_OBJECT = Defclass("INITIAL-OBJECT", MAIN, (USER,), USER.precedence, (), False, True)  # before 6.4


def find_class(namespace: Namespace, name: str) -> Defclass | None:
    found = SYSTEM.get(name.rpartition("::")[2]) or namespace.find(Defclass, name)
    return found or (INITIAL_OBJECT if name == INITIAL_OBJECT.name else None)


def no_class(namespace: Namespace, name: str) -> str:
    hint = namespace.hint(Defclass, name, SYSTEM)
    if name.startswith("%3A"):  # such as the class of an annotation
        hint = "; it is Protégé's own, which no export defines, so take out what uses it"
    return f"there is no class named {name}{hint}"


def refuse_use(what: str, construct: Construct, user: str) -> EvaluationError:
    return EvaluationError(f"cannot {what} the {construct.kind} {construct.name}, which {user}")
