"""`engine.facts`: working memory as Python Facts by index, and the way in for new ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..kernel.elements import Element, Relation
from .declaring import ID, Declarer, validate
from .relations import ClassRelation
from .views import clips_values

if TYPE_CHECKING:
    from ..network.runtime import Runtime


class FactList(Mapping[int, Any]):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._memory = runtime.memory
        self.declarer = Declarer(runtime)
        self._frozen: dict[int, Element] | None = None

    @property
    def _elements(self) -> Mapping[int, Element]:
        return self._memory.elements if self._frozen is None else self._frozen

    def __getitem__(self, index: int) -> Any:
        return self._runtime.fact(self._elements[index])

    def __iter__(self) -> Iterator[int]:
        return iter(self._elements)

    def __reversed__(self) -> Iterator[int]:
        return self._elements.__reversed__()  # type: ignore[attr-defined,no-any-return]

    def __len__(self) -> int:
        return len(self._elements)

    def successor(self) -> FactList:
        """A list that goes on following working memory, while this one stays as it is now."""
        self._frozen = dict(self._elements)
        following = FactList(self._runtime)
        following.declarer = self.declarer
        return following

    def clear(self) -> None:
        """Retract every fact."""
        for element in list(self._elements.values()):
            if element.alive:
                self.declarer.remove(element)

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
        view = self._runtime.fact
        return [view(each) if (fact := each.fact) is None else fact for each in self._elements.values()]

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

    def declare(self, fact: Any) -> Any:
        """Returns the fact, or None if it is a duplicate."""
        return self.declarer.declare(fact)

    def check(self, fact: Any) -> None:
        """Raise whatever declaring the fact would."""
        self.declarer.check(fact)

    def declare_in_clips(self, relation: Relation, fact: Any) -> Any:
        """For a Fact whose class shares a CLIPS relation."""
        validate(fact)
        element = self._memory.add(relation, clips_values(self._runtime.engine, relation, fact))
        if element:
            fact.__factid__ = element.index
        return element and self._runtime.fact(element)

    def replace_in_clips(self, old: Element, changed: Any) -> Any:
        new = self._memory.replace(old, clips_values(self._runtime.engine, old.relation, changed))
        return self._runtime.fact(new) if new and new.index == old.index else None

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
            elif (equal := self.declarer.twin(fact)) and (equal.fact is fact or equal is element):
                return equal
        raise IndexError(f"{f'f-{fact}' if isinstance(fact, int) else repr(fact)} is not in working memory")

    def retract(self, fact: Any) -> int:
        element = self.element(fact)
        self.declarer.remove(element)
        return element.index

    def __str__(self) -> str:
        return "\n".join(f"<f-{index}>: {fact!r}" for index, fact in self.items())

    def __repr__(self) -> str:
        return f"FactList({list(self.items())!r})"
