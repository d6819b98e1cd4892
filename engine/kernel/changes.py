"""Generates what asserts and retracts a fact: as working memory's own functions, and inside hot rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..network import alpha
from ..network.links import withdraw
from ..network.routines import Function
from ..source import Source
from .elements import Element, Relation

if TYPE_CHECKING:
    from ..network.network import Network
    from .memory import WorkingMemory

SHORT_BUCKET = 16  # finding a fact in there costs less than stepping over it later


def adder(memory: WorkingMemory) -> Function:
    source = Source("relation", "values", "key=None", "fact=None", "old=None")
    write = ChangeWriter(source, memory)
    source.line("if key is None: key = values")
    source.line(f"if {write.memory}.careful and not {write.memory}.admits(relation, key): return None")
    with source.unbroken(), write.insertion("element", "relation", "values", "key", "fact"):
        with source.block("if old is None"):
            write.numbering("element", None)
        with source.block("else"):
            write.numbering("element", "old")
        with source.block(f"if {write.memory}.direct"):
            source.line("enter = relation.enter.call; enter(element)")
            write.look()
        source.line(f"else: {write.memory}.queue_arrival(element, old)")
        source.line("return element")
    return source.function()


def asserter(network: Network, relation: Relation, memory: WorkingMemory) -> Function:
    """An `adder` for one relation, which can therefore take in its walk."""
    source = Source("values")
    network.routines.count_calls(source)
    ChangeWriter(source, memory).add(relation, "values", {})
    return source.function()


def remover(memory: WorkingMemory) -> Function:
    source = Source("element", "new_values=None")
    write = ChangeWriter(source, memory)
    with source.block(f"if {write.memory}.careful or element.relation.lasting"):
        source.line(f"{write.memory}.prepare_removal(element, new_values)")
    with source.unbroken():
        with source.block("if new_values is None"):
            write.unnumbering("element")
        with source.block(f"if {write.memory}.direct"):
            write.deletion("element", direct=True)
            write.look()
        with source.block("else"):
            write.deletion("element", direct=False)
            source.line(f"{write.memory}.queue_change(element)")
    return source.function()


def departure(memory: WorkingMemory) -> Function:
    source = Source("element")
    ChangeWriter(source, memory).departure("element")
    return source.function()


class ChangeWriter:
    """Its `str` arguments are Python. `add`, `remove` and `replace` write out only the direct case."""

    def __init__(self, source: Source, memory: WorkingMemory) -> None:
        self.source = source
        self.memory = source.ref(memory)
        self._network = memory.network

    def add(
        self,
        relation: Relation,
        values: str,
        fields: Mapping[str, str],
        key: str | None = None,
        fact: str = "None",
        old: str | None = None,
    ) -> str:
        """`fields` names the locals that hold parts of `values`. Returns the one for the element, or None."""
        source, element, name = self.source, self.source.local(), self.source.ref(relation)
        known = {f"{element}.values": values, **fields}
        with source.block(f"if {self.memory}.direct"), source.unbroken():
            with self.insertion(element, name, values, key or values, fact):
                self.numbering(element, old)
                alpha.offer(self._network, source, relation, element, known)
                self.look()
            source.line(f"else: {element} = None")
        source.line(f"else: {element} = {self.memory}.add({name}, {values}, {key}, {fact}, {old})")
        return element

    def remove(self, element: str, new_values: str | None = None) -> None:
        """The fact is live, and a rule holds its address, so its relation is not a lasting one."""
        with self.source.block(f"if {self.memory}.direct"), self.source.unbroken():
            if new_values is None:
                self.unnumbering(element)
            self.deletion(element, direct=True)
        self.source.line(f"else: {self.memory}.remove({element}, {new_values})")

    def replace(self, relation: Relation, old: str, values: str, fields: Mapping[str, str]) -> None:
        with self.source.block(f"if {values} != {old}.values"):
            self.remove(old, values)
            with self.source.block(f"if {self.add(relation, values, fields, old=old)} is None"):
                self.unnumbering(old)

    @contextmanager
    def insertion(self, element: str, relation: str, values: str, key: str, fact: str) -> Iterator[None]:
        """The block for a fact that is no duplicate."""
        source = self.source
        source.line(f"{element} = {source.ref(Element)}()")
        with source.block(f"if {relation}.table.setdefault({key}, {element}) is {element}"):
            source.line(f"{element}.relation = {relation}; {element}.values = {values}")
            source.line(f"{element}.key = {key}; {element}.fact = {fact}; {element}.alive = True")
            source.line(f"{element}.dependents = {element}.bucket = None; {element}.present = False")
            source.line(f"{element}.tag = {self.memory}.clock = {self.memory}.clock + 1")
            yield

    def deletion(self, element: str, direct: bool) -> None:
        self.source.line(f"{element}.alive = False")
        if direct:  # while it is in the table, from which a memory may yet be filled
            self.departure(element)
        self.source.line(f"del {element}.relation.table[{element}.key]")

    def numbering(self, element: str, old: str | None) -> None:
        source, memory = self.source, self.memory
        if old:
            source.line(f"{element}.index = index = {old}.index")
        else:
            source.line(f"{element}.index = index = {memory}.next_index; {memory}.next_index = index + 1")
        source.line(f"if {memory}.indexed: {memory}.by_index[index] = {element}")

    def unnumbering(self, element: str) -> None:
        self.source.line(f"if {self.memory}.indexed: {self.memory}.by_index.pop({element}.index, None)")

    def departure(self, element: str) -> None:
        """The network sees a fact go."""
        source, searches = self.source, f"{element}.relation.blocked_searches"
        network = source.ref(self._network)
        source.line(f"if {searches}: {network}.resolve({searches})")
        source.line(f"if {network}.journal: {network}.journal.changes.append({element})")
        source.line(f"{element}.present = False; bucket = {element}.bucket")
        with source.block("if bucket"):
            source.line(f"{element}.bucket = None")
            source.line(f"if bucket[-1] is {element}: bucket.pop()")
            source.line(f"elif len(bucket) < {SHORT_BUCKET}: bucket.remove({element})")
        source.line(f"if {element}.dependents: {source.ref(withdraw)}({element})")

    def look(self) -> None:
        network = self.source.ref(self._network)
        self.source.line(f"if {self.memory}.clock > {network}.look_at: {self.memory}.look_around()")
