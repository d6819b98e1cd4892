"""`engine.facts`: working memory as Python Facts by index, and the way in for new ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element
from ..network.routines import Routine
from .declaring import ID, declarer, validate
from .relations import ClassRelation
from .stock import experta

if TYPE_CHECKING:
    from ..network.runtime import Runtime


class FactList(Mapping[int, Any]):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._memory = runtime.memory
        self.declarers: dict[type, Routine] = {}  # each class's first, which passes on misfits
        self._by_layout: dict[tuple[Any, ...], Routine] = {}  # by class and keys

    @cached_property
    def _elements(self) -> dict[int, Element]:
        return self._memory.elements

    def __getitem__(self, index: int) -> Any:
        return self._runtime.fact(self._elements[index])

    def __iter__(self) -> Iterator[int]:
        return iter(self._elements)

    def __reversed__(self) -> Iterator[int]:
        return reversed(self._elements)

    def __len__(self) -> int:
        return len(self._elements)

    def successor(self) -> FactList:
        """A list that goes on following working memory, while this one stays as it is now."""
        following = FactList(self._runtime)
        following.declarers, following._by_layout = self.declarers, self._by_layout
        self._elements = self._elements.copy()
        return following

    def clear(self) -> None:
        """Retract every fact."""
        for element in list(self._elements.values()):
            if element.alive:
                self._memory.remove(element)

    def copy(self) -> dict[int, Any]:
        return dict(self.items())

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is of the facts as they are now."""
        return dict, (self.copy(),)

    def keys(self) -> Any:
        return self._elements.keys()

    def items(self) -> Any:
        return {index: self[index] for index in self}.items()

    def values(self) -> Any:
        return [self._runtime.fact(element) for element in self._elements.values()]

    @property
    def last_index(self) -> int:
        """As in Experta, the index that the next fact will get."""
        return self._memory.next_index

    @property
    def duplication(self) -> bool:
        return self._memory.duplication

    @duplication.setter
    def duplication(self, allowed: bool) -> None:
        self._memory.duplication = allowed
        self._runtime.reconsider()

    def declare(self, fact: Any) -> Any:
        """Returns the fact, or None if it is a duplicate."""
        if not isinstance(fact, experta.Fact):
            raise ValueError(f"only a Fact can be declared, not {fact!r}")
        return self._declarer_for(fact).call(fact)

    def check(self, fact: Any) -> None:
        """Raise whatever declaring the fact would."""
        self._declarer_for(fact)
        validate(fact)
        hash((*fact.values(),))

    def _declarer_for(self, fact: Any) -> Routine:
        layout: tuple[Any, ...] = (type(fact), *fact)
        if layout not in self._by_layout:
            relation = self._runtime.relation(fact.__class__)
            if isinstance(relation, ClassRelation):
                relation.key_layout(fact)  # bad keys are refused here, and not remembered
            routines = self._runtime.network.routines
            self._by_layout[layout] = routines.get(declarer, relation, layout, self._runtime, self.declare)
            self.declarers.setdefault(type(fact), self._by_layout[layout])
        return self._by_layout[layout]

    def element(self, fact: Any) -> Element:
        """The element for a declared Fact or its index."""
        elements = self._elements
        try:
            element = elements.get(fact if isinstance(fact, int) else fact.get(ID))
        except AttributeError:
            hint = ", which `declare` returns for a duplicate" if fact is None else ""
            raise TypeError(f"expected a declared fact or its index, not {fact!r}{hint}") from None
        if element is not None and (element.fact is fact or isinstance(fact, int)):
            return element
        if not isinstance(fact, int) and fact.__factid__ is not None:
            relation = self._runtime.relation(fact.__class__)
            if not isinstance(relation, ClassRelation):
                if element and element.relation is relation:
                    return element
            # The same object may since have been declared in another engine, under another index.
            elif (equal := relation.table.get(relation.key(fact))) and (
                equal.fact is fact or equal is element
            ):
                return equal
        raise IndexError(f"{f'f-{fact}' if isinstance(fact, int) else repr(fact)} is not in working memory")

    def retract(self, fact: Any) -> int:
        element = self.element(fact)
        self._memory.remove(element)
        return element.index

    def __str__(self) -> str:
        return "\n".join(f"<f-{index}>: {fact!r}" for index, fact in self.items())

    def __repr__(self) -> str:
        return f"FactList({list(self.items())!r})"
