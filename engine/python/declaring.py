"""Generates the function that declares Facts of one class with one set of keys.

Whatever depends only on those is settled here, once. Validation is slow, so it is skipped for values whose
type alone shows that they would pass.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..kernel.changes import ChangeWriter
from ..kernel.elements import Relation
from ..network.routines import Function
from ..source import Source
from .relations import ClassRelation
from .stock import experta
from .views import clips_values

if TYPE_CHECKING:
    from ..network.network import Network
    from ..network.runtime import Runtime

ID = "__factid__"
_PLAIN = frozenset([int, float, str, bool, tuple, type(None)])


def validate(fact: Any) -> None:
    if fact.has_field_constraints():
        raise TypeError(f"a declared fact cannot hold a pattern's constraints, as {fact!r} does")
    fact.validate()


def sure_types(fact_class: Any, key: Any) -> frozenset[type]:
    """A field's value is valid if it is of one of these types. Otherwise it may be."""
    if fact_class.validate is not experta.Fact.validate:
        return frozenset()
    field = fact_class.__fields__.get(key)
    if field is None:
        return _PLAIN
    schema = field.validator._schema if type(field) is experta.Field else None
    return _PLAIN if schema is object else _PLAIN & {schema} if type(schema) is type else frozenset()


def declarer(
    network: Network, relation: Relation, layout: tuple[Any, ...], runtime: Runtime, otherwise: Function
) -> Function:
    """It returns its fact, or None for a duplicate. A fact with other keys goes to `otherwise`."""
    fact_class, *keys = layout
    if not isinstance(relation, ClassRelation):

        def declare_in_clips(fact: Any) -> Any:
            validate(fact)
            element = runtime.memory.add(relation, clips_values(relation, fact))
            if element:
                fact.__factid__ = element.index
            return element and runtime.fact(element)

        return declare_in_clips
    source = Source("fact")
    ref = source.ref
    names = {key: source.local() for key in keys if key != ID}
    label, ordered = relation.key_layout(names)
    is_hot = network.routines.count_calls(source)
    source.line(f"values = {ref(dict.copy)}(fact)")
    with source.block("try"):
        for key, name in names.items():
            source.line(f"{name} = values[{ref(key)}]")
        if ID in keys:
            source.line(f"former = values[{ID!r}]")
        source.line(f"if len(values) != {len(keys)}: raise KeyError")
    source.line(f"except KeyError: return {ref(otherwise)}(fact)")
    types = {key: sure_types(fact_class, key) for key in names}
    relation.sure_types |= {key: kinds - {tuple} for key, kinds in types.items()}  # a tuple may not hash
    sure = [f"type({name}) in {ref(types[key])}" for key, name in names.items()]
    complete = all(key in keys for key, field in relation.declared.items() if field.mandatory)
    source.line(f"if not ({' and '.join(sure) if sure and complete else False}): {ref(validate)}(fact)")
    for key in (key for key in relation.defaulted if key not in keys):
        source.line(f"values[{ref(key)}] = {ref(experta.utils.freeze)}(fact[{ref(key)}])")
    # The id goes in first, since tests and listeners may read it.
    source.line(f"values[{ID!r}] = index = {ref(runtime.memory)}.next_index")
    source.line("fact.__factid__ = index" if ID in keys else f"fact.setdefault({ID!r}, index)")
    key = "".join(f"{part}, " for part in [*map(ref, label), *map(names.get, ordered)])
    source.line(f"key = ({key})")
    if is_hot:
        read = {f"values[{key if type(key) is int else ref(key)}]": name for key, name in names.items()}
        added = ChangeWriter(source, runtime.memory).add(relation, "values", read, "key", "fact")
    else:
        added = f"{ref(runtime.memory.add)}({ref(relation)}, values, key, fact)"
    source.line(f"if {added}: return fact")
    source.line("fact.__factid__ = former" if ID in keys else f"fact.pop({ID!r})")
    return source.function()
