"""Slots, globals and the rest of what an engine's class declares, and the CLIPS constructs that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..clips.constructs import Construct, Deffacts, Defglobal, Defrule, Module, Port, SlotDef, Template
from ..clips.functions import Builtin
from ..clips.functions.multifields import create
from ..clips.functions.registry import ANY
from ..clips.namespace import INITIAL_FACT, Namespace
from ..clips.notation import literal
from ..clips.parser.expressions import ExpressionParser
from ..clips.parser.scope import Scope
from ..clips.parser.slots import parse_slot
from ..clips.program import Program
from ..clips.reader import read
from ..model.errors import LoadError
from ..model.expressions import Call, Constant, Node
from ..model.expressions import Global as GlobalNode
from ..model.rules import MAIN
from ..model.values import InstanceName, String
from ..python.language import Fact, InitialFact
from ..python.relations import relation_name
from ..python.stock import experta
from ..values import Symbol
from .rules import rule_of
from .values import clips_value, python_value

T = TypeVar("T")
TYPE_NAMES: dict[Any, str] = {
    int: "INTEGER",
    float: "FLOAT",
    Symbol: "SYMBOL",
    String: "STRING",
    str: "LEXEME",
}
TYPE_NAMES |= {InstanceName: "INSTANCE-NAME", Fact: "FACT-ADDRESS"}
_DERIVED = object()


def clips_name(identifier: str) -> str:
    """What an attribute is called in CLIPS, unless it says otherwise."""
    return identifier.rstrip("_").replace("_", "-")


class Slot(experta.Field):  # type: ignore[misc]
    """A slot of a deftemplate. `limits` are its other attributes, such as `allowed_values` and `range`.

    A default may be a function of the engine. That is called once, or if it is `dynamic` for each fact.
    """

    def __init__(
        self,
        *types: type | str,
        name: str | None = None,
        default: object = _DERIVED,
        dynamic: bool = False,
        mandatory: bool = False,
        **limits: tuple[object, ...],
    ) -> None:
        super().__init__(object)
        self.name, self.initial, self.dynamic, self.needs_value = name, default, dynamic, mandatory
        names = " ".join(TYPE_NAMES.get(each) or str(each) for each in types)
        self.attributes = [f"(type {names})"] * bool(types)
        for keyword, values in limits.items():
            is_bound = keyword in ("range", "cardinality")
            words = ["?VARIABLE" if is_bound and v is None else literal(clips_value(v)) for v in values]
            self.attributes.append(f"({clips_name(keyword)} {' '.join(words)})")


class Multislot(Slot):
    """A slot that holds a tuple."""


@dataclass
class Global:
    """A defglobal: each engine has its own. Its first `value` may be a function of the engine."""

    value: object
    name: str | None = None
    module: str = MAIN
    deferred: bool = False

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.name = self.name or clips_name(attribute.lower())
        self.node = GlobalNode(self.name, self.module)

    def __get__(self, engine: Any, owner: type) -> Any:
        return self if engine is None else python_value(engine, engine.variable(self.node).value)

    def __set__(self, engine: Any, value: object) -> None:
        engine.variable(self.node).bind(clips_value(value))


def construct(**options: object) -> Callable[[T], T]:
    """Gives a rule or DefFacts a `name`, a `module`, or a `salience` that is a function of the engine.

    One that is `deferred` waits for the engine's `take`.
    """

    def mark(member: T) -> T:
        vars(member)["options"] = options
        return member

    return mark


class Yielded(tuple[Any, ...]):
    """Stands for the facts of a DefFacts, which are not known until it runs."""

    generate: Callable[[Any], Iterator[Any]]


def _port(imported: Any) -> Port:
    if isinstance(imported, str):
        return Port(imported, None, None)
    return Port(getattr(imported, "module", MAIN), Template.kind, (relation_name(imported),))


class Declarations:
    """An engine's class as a CLIPS program."""

    def __init__(self, engine_class: Any) -> None:
        self.functions: dict[str, Builtin] = {}
        self.templates: dict[Any, Template] = {InitialFact: INITIAL_FACT}  # by Fact class
        self.constructs: dict[Any, Construct] = {}  # by Fact class or attribute name
        self.program = Program(self.functions)
        for name, imported in engine_class.modules.items():
            imports = tuple(map(_port, imported))
            self.program.constructs.append(Module(name, name, imports, (Port(None, None, None),)))
        members = {name: each for owner in engine_class.__mro__[::-1] for name, each in vars(owner).items()}
        for name, function in engine_class.functions.items():
            self._register(name, function, function in members.values())
        for key, made, is_deferred in self._constructs(engine_class.templates, members):
            self.constructs[key] = made
            self.program.constructs += [] if is_deferred else [made]

    def _constructs(self, classes: Any, members: dict[str, Any]) -> Iterator[tuple[Any, Construct, bool]]:
        for key, each in members.items():
            if isinstance(each, Global):
                yield key, Defglobal(each.node.name, each.module, self._node(each.value)), each.deferred
        for fact_class in classes:
            if fact_class is InitialFact:
                self.program.needs_initial_fact = True
            else:
                yield fact_class, self.template_of(fact_class), getattr(fact_class, "deferred", False)
        for key, each in members.items():
            if isinstance(each, experta.Rule | experta.DefFacts):
                options = {"name": clips_name(key), "deferred": False, **getattr(each, "options", {})}
                is_deferred = options.pop("deferred")
                make = self._rule if isinstance(each, experta.Rule) else self._deffacts
                yield key, make(each, **options), is_deferred

    def _rule(self, marked: Any, name: str, salience: object = None) -> Construct:
        rule = rule_of(name, marked, self.template_of)
        return Defrule(name, rule.module, rule, salience and self._node(salience), position=rule.position)  # type: ignore[arg-type]

    def _deffacts(self, marked: Any, name: str, module: str = MAIN) -> Construct:
        facts = Yielded()
        facts.generate = marked._wrapped
        return Deffacts(name, module, facts)

    def template_of(self, fact_class: Any) -> Template:
        if fact_class not in self.templates:
            name = relation_name(fact_class)
            slots = tuple(self._slot(*field) for field in fact_class.__fields__.items())
            self.templates[fact_class] = Template(name, getattr(fact_class, "module", MAIN), slots or None)
        return self.templates[fact_class]

    def _slot(self, keyword: str, slot: object) -> SlotDef:
        if not isinstance(slot, Slot):
            raise LoadError(f"the field {keyword} must be a Slot or a Multislot of defrule.library")
        kind = "multislot" if isinstance(slot, Multislot) else "slot"
        form = read(f"({kind} {slot.name or clips_name(keyword)} {' '.join(slot.attributes)})")[0]
        found = parse_slot(form, ExpressionParser(Scope(Namespace({}))))
        if slot.needs_value or slot.initial is _DERIVED:
            return replace(found, default=None) if slot.needs_value else found
        values = (
            [slot.initial]
            if callable(slot.initial)
            else python_value(None, create(clips_value(slot.initial)))
        )
        return replace(found, default=tuple(map(self._node, values)), dynamic=slot.dynamic)

    def _node(self, given: object) -> Node:
        """An expression for a value, or for a function of the engine."""
        if not callable(given):
            return Constant(clips_value(given))
        self._register(name := f"<function {len(self.functions)}>", given, True)
        return Call(name)

    def _register(self, name: str, function: Callable[..., object], is_method: bool) -> None:
        def call(engine: Any, *values: object) -> object:
            return clips_value(function(*[engine] * is_method, *python_value(engine, values)))

        self.functions[name] = Builtin(name, (), call, 0, None, (), ANY, pure=False, takes_engine=True)
