"""Drops the dead matches that no search has come across."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from defrule.elements import Element
from defrule.network import beta, links
from defrule.network.nodes import GroupInput, Join, element_in

if TYPE_CHECKING:
    from defrule.network.network import Network


def sweep(network: Network, elements: Collection[Element]) -> int:
    """Returns how much is left. Nothing may be waiting to be matched."""
    size = len(elements)
    for owner in network.memories():
        size += 1
        if not owner.memory:
            continue
        survivors = network.routine(beta.survivors, owner)
        for key, bucket in list(owner.memory.items()):
            survivors.call(key, bucket)
        size += sum(map(len, owner.memory.values()))
        if isinstance(owner, GroupInput):
            for item in _items(owner):
                item[-1].gates = list(filter(_is_live_gate, item[-1].gates))
        elif isinstance(owner, Join) and network.is_linked(owner):
            for item in _items(owner):
                _prune(item[-1])
                if owner.is_gated:
                    _prune(item[0])
    for element in elements:
        if element.dependents:
            element.dependents = list(filter(_is_live_dependent, element.dependents)) or None
    return size


def _items(owner: Join | GroupInput) -> list[Any]:
    return [item for bucket in owner.memory.values() for item in bucket]


def _prune(link: links.Link | None) -> None:
    if link and len(link) > 1:
        link[1:] = filter(None, link[1:])


def _is_live_dependent(dependent: Any) -> bool:
    if type(dependent) is list:
        return _is_live_gate(dependent)
    return bool(dependent[3]) if dependent[2] == links.LINK else _is_live_gate(dependent[3])


def _is_live_gate(gate: list[Any]) -> bool:
    return all(element.alive if (element := element_in(cell)) else cell for cell in gate[2:-1])
