# cython: binding=True
"""The way of a Python Fact into working memory and out again. It is compiled, since every firing takes it."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import isroutine
from typing import Any

import cython

from ..kernel.cycle import Cycle
from ..kernel.elements import MISSING, Element, Relation
from ..kernel.memory import WorkingMemory
from ..kernel.nodes import Step
from ..network.checks import Spread
from .annotations import AnnotatedField
from .stock import experta

if cython.compiled:
    from cython import cast
else:
    from typing import cast

    from ..kernel.elements import blank_element, code_of, put_value, same, seal, set_values
    from ..kernel.records import *

ID = FACT_ID = "__factid__"
ABSENT = MISSING
PLAIN = frozenset([int, float, str, bool, tuple, type(None)])
NO_COLUMNS: list[Any] = []
NEW_DICT, ATTRIBUTES_OF = dict.__new__, object.__getstate__


def contents(fact: Any) -> dict[Any, Any]:
    """A Fact as the dict that it is. Compiled code reads that directly, past any method of its class."""
    return cast(dict, fact)  # type: ignore[type-arg]


def is_plain(value: object) -> bool:
    return type(value) is int or type(value) is str or type(value) is float


def fill_fact(*fields: Any, **slots: Any) -> None:
    """`Fact.__init__`. Experta freezes lists, dicts and sets, which is slow, so only those go its way.

    The fact is the first of its `fields`: with a named parameter, Cython would take the slots apart.
    """
    if not fields or not isinstance(fields[0], dict):
        raise TypeError("Fact.__init__ needs a Fact")
    fact = fields[0]
    if not _are_frozen(fields, slots):
        experta.Fact.update(fact, dict(enumerate(fields[1:])) | slots)
        return
    for position in range(1, len(fields)):
        set_item(fact, position - 1, fields[position])
    if slots:
        set_items(fact, slots)


def _are_frozen(fields: tuple[Any, ...], slots: dict[Any, Any]) -> bool:
    for position in range(1, len(fields)):
        if not is_plain(fields[position]) and not _is_hashable(fields[position]):
            return False
    for value in slots.values():  # noqa: SIM110 (a generator would be slow)
        if not is_plain(value) and not _is_hashable(value):
            return False
    return True


def _is_hashable(value: object) -> bool:
    if type(value) is tuple and _are_plain(cast(Borrowed, value)):
        return True
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _are_plain(values: Borrowed) -> bool:
    for position in range(size_of(values)):  # noqa: SIM110
        if not is_plain(cast(object, item_at(values, position))):
            return False
    return True


def validate(fact: Any) -> None:
    if fact.has_field_constraints():
        raise TypeError(f"a declared fact cannot hold a pattern's constraints, as {fact!r} does")
    fact.validate()


def complete(fact: Any) -> None:
    """Annotated defaults are written into a fact, so that it is the same as one that gives them."""
    for key, field in type(fact).__fields__.items():
        if type(field) is AnnotatedField and not field.mandatory and key not in fact:
            set_item(fact, key, experta.utils.freeze(fact[key]))


def part_of(value: Any, part: Any) -> Any:
    """Its item of that name, or else its attribute."""
    try:
        return value[part]
    except (IndexError, KeyError, TypeError):
        found = getattr(value, part, ABSENT) if isinstance(part, str) else ABSENT
        return ABSENT if isroutine(found) else found


def sure_types(fact_class: Any, key: Any) -> frozenset[type]:
    """A field's value is valid if it is of one of these types. Otherwise it may be."""
    field = fact_class.__fields__.get(key)
    if field is None:
        return PLAIN
    if type(field) is AnnotatedField:
        return frozenset(filter(field.takes_any, PLAIN))
    schema = field.validator._schema if type(field) is experta.Field else None
    return PLAIN if schema is object else PLAIN & {schema} if type(schema) is type else frozenset()


class Key:
    """What a relation knows of one key of its facts."""

    def __init__(self, name: Any, fact_class: Any) -> None:
        self.name, self.code = name, code_of(name)
        self.is_special = fact_class.is_special(name)
        if not self.is_special and "__" in str(name).strip("_"):
            raise KeyError("a declared fact cannot have a double underscore in a key")
        self.sure_types = sure_types(fact_class, name)
        self.takes_plain = self.sure_types is PLAIN
        self.is_mandatory = bool(getattr(fact_class.__fields__.get(name), "mandatory", False))
        self.column, self.column_name = -1, None  # where it was last found among a network's columns


class KeyedRelation(Relation):
    """The relation of a Fact class."""

    def __init__(self, name: str, fact_class: Any) -> None:
        Relation.__init__(self, name, keyed=True)
        self.fact_class = fact_class
        self.keys: dict[Any, Key] = {}  # those that have been seen
        self.latest: list[Key] = []  # of the latest facts, in their order: the next is likely to be the same
        fields, nothing = fact_class.__fields__, experta.Field.NODEFAULT
        self.mandatory = [key for key in fields if getattr(fields[key], "mandatory", False)]
        self.defaulted = frozenset(
            [key for key in fields if getattr(fields[key], "default", nothing) is not nothing]
        )
        self.completed = [key for key in self.defaulted if type(fields[key]) is AnnotatedField]
        self.paths: dict[Any, tuple[Any, ...]] = {}
        self.validates_fields = fact_class.validate is experta.Fact.validate  # and nothing else
        # A copy would call such a default again.
        self.comes_apart = not any(callable(getattr(field, "default", None)) for field in fields.values())

    def optional(self, slots: Iterable[Any]) -> frozenset[Any]:
        return frozenset(slots).difference(self.defaulted, self.mandatory, [None, Spread(None)])

    def examine(self, fact: Any, columns: list[Any]) -> Element:
        """Raise if it cannot be declared. Validation is slow, so it is skipped where types vouch for it."""
        for name in self.completed:
            if name not in contents(fact):
                complete(fact)
        if not self.validates_fields:  # first, since the class's own `validate` may tidy a field
            validate(fact)
        element = blank_element(self, len(columns))
        hashed: Hash = self.number
        place: Index = 0
        positions: Index = 0
        end: Index = 0
        mandatory: Index = 0
        is_sure: bool = True
        for name, value in contents(fact).items():
            key = self._key(name, place)
            place += 1
            if key.is_special:
                continue
            if is_small(name):
                positions += 1
                end = max(end, small_value(name) + 1 if small_value(name) >= 0 else len(contents(fact)) + 1)
            if not key.takes_plain or not is_plain(value):
                is_sure = is_sure and type(value) in key.sure_types
            mandatory += key.is_mandatory
            code = code_of(value)
            hashed ^= scramble(folded(mix(mix(0, key.code), code)))  # in any order of keys
            if 0 <= key.column < element.size and columns[key.column] is key.column_name:
                element.codes[key.column] = code
                hold(element.items, key.column, cast(Borrowed, value))
        if positions != end:
            given = sorted([name for name in fact if isinstance(name, int)])
            raise IndexError(f"a fact's positional fields cannot have gaps, as {given} do")
        if self.validates_fields and (not is_sure or mandatory < len(self.mandatory)):
            validate(fact)
        return self._finish(element, fact, columns, hashed)

    def _key(self, name: Any, place: Index) -> Key:
        latest = cast(Borrowed, self.latest)
        if place < size_of(latest) and cast(Key, member_at(latest, place)).name is name:
            return cast(Key, member_at(latest, place))
        key: Key | None = self.keys.get(name)
        if key is None:
            key = Key(name, self.fact_class)
        if len(self.keys) < 1000:  # keys can be data
            self.keys[name], key.name = key, name
            self.latest[place : place + 1] = [key]
        return key

    def copy(self, element: Element, columns: list[Any]) -> Element:
        return self._finish(blank_element(self, len(columns)), element.fact, columns, element.hash)

    def _finish(self, element: Element, fact: Any, columns: list[Any], hashed: Hash) -> Element:
        """Read the columns that the element lacks."""
        for position in range(element.size):
            if element.items[position] is EMPTY:
                put_value(element, position, self._column(fact, columns[position], position))
        seal(element)
        element.fact, element.hash = fact, hashed
        set_collected(element, True)
        return element

    def _column(self, fact: Any, name: Any, position: Index) -> Any:
        value = contents(fact).get(name, ABSENT)
        if value is ABSENT:
            return self._absent(fact, name)
        key: Key | None = self.keys.get(name)
        if key is not None:
            key.column, key.column_name = position, name
        return value

    def _absent(self, fact: Any, key: Any) -> Any:
        """A key that it does not hold may have a default, or be a path: `a__0` is `fact["a"][0]`."""
        if type(key) is Spread:
            return self._positional(fact) if key.key is None else self._sequence(fact, field_key(key.key))
        if key in self.defaulted:
            return experta.utils.freeze(fact[key])
        if key not in self.paths:
            parts = key.split("__") if isinstance(key, str) and "__" in key.strip("_") else ()
            self.paths[key] = tuple([int(part) if part.isdecimal() else part for part in parts])
        value: Any = fact if self.paths[key] else ABSENT
        for part in self.paths[key]:
            value = ABSENT if value is ABSENT else part_of(value, part)
        return value

    def _positional(self, fact: Any) -> tuple[Any, ...]:
        fields: list[Any] = []
        while len(fields) in fact or len(fields) in self.defaulted:
            fields.append(experta.utils.freeze(fact[len(fields)]))
        at = getattr(self.fact_class, "multifield", None)
        if at is not None and at < len(fields) and isinstance(fields[at], tuple):
            fields[at : at + 1] = fields[at]
        return tuple(fields)

    def _sequence(self, fact: Any, key: Any) -> Any:
        value = fact[key] if key in fact else self._absent(fact, key)
        if not isinstance(value, tuple | list):
            return ABSENT
        items = tuple(experta.utils.freeze(value))
        hash(items)  # joins will, when it is too late to refuse the fact
        return items

    def same(self, a: Element, b: Element) -> bool:
        ours, theirs = contents(a.fact), contents(b.fact)
        matched: Index = 0
        place: Index
        for place, (name, value) in enumerate(ours.items()):
            if not self._key(name, place).is_special:
                if not same(value, theirs.get(name, ABSENT)):
                    return False
                matched += 1
        for place, name in enumerate(theirs):
            matched -= not self._key(name, place).is_special
        return matched == 0

    def take_apart(self, element: Element, parts: list[Any]) -> None:
        parts.append(type(element.fact))
        for name, value in contents(element.fact).items():
            parts.append(name)
            parts.append(value)

    def has_more(self, element: Element) -> bool:
        return ATTRIBUTES_OF(element.fact) is not None

    def put_together(self, element: Element, parts: list[Any]) -> None:
        set_values(element, element.values)  # for their codes
        if element.fact is None:
            element.fact = NEW_DICT(parts[0])
            set_items(element.fact, dict(zip(parts[1::2], parts[2::2], strict=True)))

    def numbered(self, element: Element) -> None:
        set_item(element.fact, FACT_ID, element.index)


class Declarer:
    """One engine's. What it does not meet in every firing, it leaves to the engine's `FactList`."""

    def __init__(self, runtime: Any) -> None:
        self.runtime, self.relations = runtime, runtime.relations
        self.memory: WorkingMemory = runtime.memory
        self.cycle: Cycle = runtime.cycle
        self.starter: Relation | None = None  # the rules that need no fact need one of these

    def _relation(self, fact: Any) -> Relation:
        relation = self.relations.get(type(fact))
        if relation is not None:
            return cast(Relation, relation)
        if not isinstance(fact, experta.Fact) or not issubclass(type(fact), dict):
            raise ValueError(f"only a Fact can be declared, not {fact!r}")
        return self.runtime.relation(fact.__class__)  # type: ignore[no-any-return]

    def declare(self, fact: Any) -> Any:
        """Returns the fact, or None if it is a duplicate."""
        relation = self._relation(fact)
        if not relation.keyed:
            complete(fact)
            return self.runtime.engine._facts.declare_in_clips(relation, fact)
        element = self._element(cast(KeyedRelation, relation), fact)
        is_new: bool = self.memory.change(None, element) is element
        if relation is self.starter and not self.runtime.started:
            self.runtime.start()
        return fact if is_new else None

    def _element(self, relation: KeyedRelation, fact: Any) -> Element:
        root = self.memory.matcher.root(relation)
        return relation.examine(fact, cast(Step, root).columns if root else NO_COLUMNS)

    def new_element(self, fact: Any) -> Element:
        """For a Python Fact, which is not declared by this."""
        relation: KeyedRelation = self._relation(fact)  # type: ignore[assignment]
        return self._element(relation, fact)

    def remove(self, element: Element) -> None:
        self.memory.remove(element)
        if element.relation is self.starter and not self.memory.elements_of(element.relation, 1):
            self.runtime.stop()

    def check(self, fact: Any) -> None:
        """Raise whatever declaring the fact would."""
        relation = self._relation(fact)
        if relation.keyed:
            cast(KeyedRelation, relation).examine(fact, NO_COLUMNS)
        else:
            validate(fact)
            hash(tuple(fact.values()))

    def element(self, fact: Any) -> Element:
        """The element for a declared Fact or its index."""
        if isinstance(fact, dict):
            matched = self._matched(fact)
            if matched:
                return cast(Element, matched)
            element = self.memory.at(contents(fact).get(FACT_ID))
            if element is not None and element.fact is fact:
                return element
        return self.runtime.engine._facts.element(fact)  # type: ignore[no-any-return]

    def _matched(self, fact: Any) -> Borrowed:
        """Most are of the firing rule's own match. Finding them there spares an index of all the facts."""
        frame = self.cycle.frame
        if frame is not None and not self.memory.duplication:
            for position in range(min(frame.top, 16)):
                held = frame.stack[position]
                is_it = (
                    held is not EMPTY
                    and type(cast(object, held)) is Element
                    and cast(Element, held).fact is fact
                )
                if is_it and cast(Element, held).home == self.memory.serial:
                    return held
        return NOTHING

    def twin(self, fact: Any) -> Element | None:
        relation: KeyedRelation = self._relation(fact)  # type: ignore[assignment]
        twin = self.memory.twins.find(relation.examine(fact, NO_COLUMNS))
        return cast(Element, twin) if twin else None

    def changed(self, element: Element, modifiers: dict[str, Any]) -> Any:
        fact = self.runtime.fact(element) if element.fact is None else element.fact
        return changed_copy(fact, modifiers)


def copy_fact(self: Any) -> Any:
    """`Fact.copy`"""
    if not isinstance(self, dict) or type(self).__init__ is not fill_fact or "__bind__" in contents(self):
        copy = experta.Fact.copy(self)
    else:
        copy = NEW_DICT(type(self))
        set_items(copy, self)
        contents(copy).pop(FACT_ID, None)
    if self._clips_fields is not None:
        copy._clips_fields = self._clips_fields
    return copy


def update_fact(self: Any, mapping: Any) -> None:
    """`Fact.update`"""
    if not isinstance(self, dict):
        raise TypeError(f"{self!r} is not a Fact")
    if mapping and FACT_ID in contents(self):
        raise RuntimeError("a declared fact cannot change; use the engine's modify")
    if type(mapping) is dict and _are_frozen((), mapping):
        set_items(self, mapping)
    else:
        experta.Fact.update(self, mapping)


def field_key(name: str) -> Any:
    """`_0` names the first positional field."""
    return int(name[1:]) if name[:1] == "_" and name[1:].isdecimal() else name


def changed_copy(fact: Any, modifiers: dict[str, Any]) -> Any:
    copy = fact.copy()
    for key in modifiers:
        if cast(str, key) and cast(str, key)[0] == "_":
            copy.update({field_key(name): value for name, value in modifiers.items()})
            return copy
    copy.update(modifiers)
    return copy


class Changing:
    """The methods of a KnowledgeEngine that change its facts."""

    _declarer: Any

    def declare(self, *facts: Any) -> Any:
        """Returns the last fact, or None if that one was a duplicate."""
        declarer: Declarer = self._declarer
        last = None
        for fact in facts:
            last = declarer.declare(fact)
        return last

    def retract(self, idx_or_declared_fact: Any) -> None:
        declarer: Declarer = self._declarer
        declarer.remove(declarer.element(idx_or_declared_fact))

    def modify(self, declared_fact: Any, **modifiers: Any) -> Any:
        """Retract a fact, and declare a copy with these changes. `_0` names the first positional field."""
        declarer: Declarer = self._declarer
        element = declarer.element(declared_fact)
        changed = declarer.changed(element, modifiers)
        declarer.check(changed)  # first, so that a bad change loses nothing
        if element.relation.slots is not None:
            return declarer.runtime.engine._facts.replace_in_clips(element, changed)
        try:
            self.retract(declared_fact)
            return self.declare(changed)
        except BaseException:
            if not element.home and FACT_ID not in changed:  # a test or an interrupt must not cost the fact
                self.declare(changed)
            raise

    def duplicate(self, template_fact: Any, **modifiers: Any) -> Any:
        return self.declare(changed_copy(template_fact, modifiers))
