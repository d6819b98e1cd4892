"""Generates what asserts and retracts a fact: for working memory's own functions, and inside hot rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from defrule.elements import Element, Relation
from defrule.network import alpha
from defrule.network.links import withdraw
from defrule.network.routines import Function
from defrule.source import Source

if TYPE_CHECKING:
    from defrule.memory import WorkingMemory
    from defrule.network.network import Network

SHORT_BUCKET = 16  # finding a fact in there costs less than stepping over it later


def adder(memory: WorkingMemory) -> Function:
    source = Source("relation", "values", "key=None", "fact=None", "old=None")
    writer = ChangeWriter(source, memory)
    name = writer.name
    source.line("if key is None: key = values")
    source.line(f"if {name}.careful and not {name}.admits(relation, key): return None")
    with source.unbroken(), writer.insertion("element", "relation", "relation.table", "values", "key", "fact"):
        with source.block("if old is None"):
            writer.number("element", None)
        with source.block("else"):
            writer.number("element", "old")
        with source.block(f"if {name}.direct"):
            source.line("enter = relation.enter.call; enter(element)")
            writer.look()
        source.line(f"else: {name}.queue_arrival(element, old)")
        source.line("return element")
    return source.function()


def asserter(network: Network, relation: Relation, memory: WorkingMemory) -> Function:
    """`adder` for one CLIPS relation."""
    source = Source("values")
    network.routines.count_calls(source)
    ChangeWriter(source, memory).add(relation, "values", {})
    return source.function()


def remover(memory: WorkingMemory) -> Function:
    source = Source("element", "new_values=None")
    writer = ChangeWriter(source, memory)
    name = writer.name
    source.line(f"if {name}.careful or element.relation.lasting: {name}.prepare_removal(element, new_values)")
    with source.unbroken():
        source.line("element.alive = False")
        source.line(f"if {name}.indexed and new_values is None: del {name}.by_index[element.index]")
        with source.block(f"if {name}.direct"):
            writer.departure("element")
            writer.deletion("element", keeps_place=True)
            writer.look()
        with source.block("else"):
            writer.deletion("element", keeps_place=True)
            source.line(f"{name}.queue_change(element)")
    return source.function()


def departure(memory: WorkingMemory) -> Function:
    source = Source("element")
    ChangeWriter(source, memory).departure("element")
    return source.function()


class ChangeWriter:
    """Every argument but a Relation is Python text. A change is written out only for when it may go direct."""

    def __init__(self, source: Source, memory: WorkingMemory) -> None:
        self.source, self.memory = source, memory
        self.name = source.ref(memory)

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
        source, element = self.source, self.source.local()
        name, table = source.ref(relation), source.ref(relation.table)
        with source.block(f"if {self.name}.direct"), source.unbroken():
            with self.insertion(element, name, table, values, key or values, fact):
                self.number(element, old)
                alpha.offer(self.memory.network, source, relation, element, {f"{element}.values": values, **fields})
                self.look()
            source.line(f"else: {element} = None")
        source.line(f"else: {element} = {self.name}.add({name}, {values}, {key}, {fact}, {old})")
        return element

    def remove(self, element: str, new_values: str | None = None) -> None:
        """Of a live fact that a rule holds by its address."""
        with self.source.block(f"if {self.name}.direct"), self.source.unbroken():
            self.source.line(f"{element}.alive = False")
            self.departure(element)
            self.deletion(element, keeps_place=new_values is not None)
        self.source.line(f"else: {self.name}.remove({element}, {new_values})")

    def replace(self, relation: Relation, old: str, values: str, fields: Mapping[str, str]) -> None:
        with self.source.block(f"if {values} != {old}.values"):
            self.remove(old, values)
            element = self.add(relation, values, fields, old=old)
            self.source.line(f"if {element} is None: {self.name}.by_index.pop({old}.index, None)")

    @contextmanager
    def insertion(
        self, element: str, relation: str, table: str, values: str, key: str, fact: str
    ) -> Iterator[None]:
        """The block for a fact that is no duplicate."""
        source = self.source
        source.line(f"{element} = {source.ref(Element)}()")
        with source.block(f"if {table}.setdefault({key}, {element}) is {element}"):
            source.line(f"{element}.relation = {relation}; {element}.values = {values}")
            source.line(f"{element}.key = {key}; {element}.fact = {fact}; {element}.alive = True")
            source.line(f"{element}.dependents = {element}.bucket = None; {element}.present = False")
            source.line(f"{element}.tag = {self.name}.clock = {self.name}.clock + 1")
            yield

    def number(self, element: str, old: str | None) -> None:
        source = self.source
        source.line(f"{element}.index = index = {f'{old}.index' if old else f'{self.name}.next_index'}")
        if old is None:
            source.line(f"{self.name}.next_index = index + 1")
        source.line(f"if {self.name}.indexed: {self.name}.by_index[index] = {element}")

    def deletion(self, element: str, keeps_place: bool) -> None:
        source = self.source
        source.line(f"del {element}.relation.table[{element}.key]")
        if not keeps_place:
            source.line(f"if {self.name}.indexed: del {self.name}.by_index[{element}.index]")

    def departure(self, element: str) -> None:
        source = self.source
        searches = f"{element}.relation.blocked_searches"
        source.line(f"if {searches}: {source.ref(self.memory.network)}.resolve({searches})")
        source.line(f"{element}.present = False; bucket = {element}.bucket")
        with source.block("if bucket"):
            source.line(f"{element}.bucket = None")
            source.line(f"if bucket[-1] is {element}: bucket.pop()")
            source.line(f"elif len(bucket) < {SHORT_BUCKET}: bucket.remove({element})")
        source.line(f"if {element}.dependents: {source.ref(withdraw)}({element})")

    def look(self) -> None:
        self.source.line(f"if {self.name}.clock > {self.source.ref(self.memory.network)}.look_at: {self.name}.look_around()")
