"""KnowledgeEngine: Experta's interface over our matcher and agenda."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from ..kernel.elements import Relation
from ..kernel.events import Listener
from ..kernel.memory import WorkingMemory
from ..kernel.trees import Context
from ..model.errors import DefruleError, LoadError, RuleError
from ..model.rules import MAIN, RuleDef
from ..network.runtime import Blueprint, Runtime
from . import bases, watchers
from .code import position_of
from .declaring import Changing
from .factlist import FactList
from .language import DefFacts, Fact, InitialFact
from .members import fact_class_named, members, named_rules
from .pickling import Keeper
from .relations import ClassRelation, relation_name
from .stock import experta
from .translate import PythonRule, translate
from .views import Fields, fact_from_fields, fact_view, keywords_of

if TYPE_CHECKING:
    from ..model.explanation import Explanation

_STAND_INS = {experta.Fact: Fact, experta.InitialFact: InitialFact}
_greeters: list[Callable[[KnowledgeEngine], object]] = []


class KnowledgeEngine(Changing, bases.KnowledgeEngine):
    """Subclass it, and mark methods with `@Rule` and `@DefFacts`.

    Nothing in here calls the methods that Experta lacks, so a subclass is free to reuse their names.
    """

    __strategy__: Any = "depth"
    __modules__: tuple[str, ...] = ()  # any that can have the focus although they have no rules
    _blueprint: ClassVar[Blueprint]
    _audit: ClassVar[Callable[[], Any]]  # imports the module that explains, which is in a later layer
    _first_index = 0  # InitialFact's

    def __init__(self) -> None:
        blueprint = vars(type(self)).get("_blueprint")
        self._runtime = runtime = Runtime(Context(self), self._new_relation, fact_view, blueprint)
        self.facts = self._facts = FactList(runtime)
        self.agenda = runtime.agenda
        self._declarer = self._facts.declarer
        runtime.memory.next_index = self._first_index
        runtime.agenda.strategy = _strategy_name(self)
        if _greeters:
            _greeters[-1](self)
        is_shareable = self._define_rules()
        if (is_shareable or blueprint) and (shared := runtime.blueprint()) and not blueprint:
            type(self)._blueprint = shared
        watchers.follow(runtime)

    def _define_rules(self) -> bool:
        """Returns whether they are all the class's own, so that its other engines can share their network."""
        rules, runtime = named_rules(self), self._runtime
        for name, rule in rules.items():
            shared = runtime.next_shared_rule()
            if isinstance(shared, PythonRule) and shared.stands_for(name, rule):
                runtime.add_rule(shared)
            else:
                _add_python_rule(runtime, name, rule)
        in_class = {id(member) for owner in type(self).__mro__ for member in vars(owner).values()}
        return in_class.issuperset(map(id, rules.values()))

    def _new_relation(self, key: Hashable) -> Relation:
        """A Fact class shares the CLIPS relation of its name, if there is one."""
        assert isinstance(key, type)
        if key in _STAND_INS:
            return self._runtime.relation(_STAND_INS[key])
        if hasattr(key, "__dataclass_fields__") or hasattr(key, "__attrs_attrs__"):
            raise LoadError(
                f"the Fact class {key.__name__} cannot be a dataclass: "
                "take its decorator away, and its annotations are its fields"
            )
        name = relation_name(key)
        return self._clips_relation(name) or ClassRelation(key)

    def _clips_relation(self, name: str) -> Relation | None:
        return None

    @DefFacts(order=-1)
    def _declare_initial_fact(self) -> Any:
        yield InitialFact()

    def reset(self, **arguments: Any) -> None:
        """Remove every fact, then declare those of each DefFacts, which gets the `arguments` it names."""
        watchers.follow(self._runtime)
        self._runtime.halt()
        self._runtime.reset(self._first_index)
        self._declare_deffacts(arguments)

    def _declare_deffacts(self, arguments: dict[str, Any]) -> None:
        deffacts = members(self, experta.DefFacts)
        for name in sorted(deffacts, key=lambda name: (deffacts[name].order, name)):  # Experta's order
            generator = deffacts[name]._wrapped
            facts = generator(self, **(arguments and _those_named(generator, arguments)))
            for fact in facts:
                try:
                    self._facts.declare(fact.copy() if isinstance(fact, experta.Fact) else fact)
                except Exception as error:
                    facts.throw(error)  # so that the traceback shows the line that yielded it
                    raise

    def run(self, steps: float = float("inf")) -> int:
        """Fire rules until none is left, `halt` is called or `steps` have fired. Returns how many did."""
        watchers.follow(self._runtime)
        return self._runtime.run(steps)

    def halt(self) -> None:
        self._runtime.halt()

    def focus(self, *modules: str) -> None:
        """Put modules on the focus stack, so that the first of them runs next."""
        known = self._modules()
        for module in modules:
            if module not in known:
                raise DefruleError(f"there is no module {module!r}; choose from {', '.join(sorted(known))}")
        for module in reversed(modules):
            self._runtime.agenda.focus(module)

    def pop_focus(self, module: str | None = None) -> str | None:
        """Take the top module off the focus stack, or else the topmost `module`. Returns what it took."""
        return self._runtime.agenda.pop_focus(module)

    def _modules(self) -> set[str]:
        return {MAIN, *self.__modules__, *self._runtime.agenda.modules}

    @property
    def running(self) -> bool:
        return self._runtime.cycle.running

    @running.setter
    def running(self, value: bool) -> None:
        if hasattr(self, "_runtime"):
            self._runtime.halt()
            self._runtime.cycle.running = value  # true in a run loop of the program's own

    def __getstate__(self) -> dict[str, Any]:
        return self._keeper().save()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._keeper().restore(state)

    def _keeper(self) -> Keeper:
        return Keeper(self, KnowledgeEngine)

    def get_rules(self) -> list[Any]:
        return list(members(self, experta.Rule).values())

    def get_deffacts(self) -> list[Any]:
        names = sorted(members(self, experta.DefFacts))
        return sorted((getattr(self, name) for name in names), key=lambda deffacts: deffacts.order)

    def get_activations(self) -> tuple[list[Any], list[Any]]:
        """The changes that the agenda has yet to hear of. It is always up to date, so there are none."""
        return [], []

    def add_rule(self, rule: Any, name: str | None = None) -> None:
        """Add a RuleDef, or a function marked with `@Rule`. It matches the facts that are already there."""
        if not isinstance(rule, RuleDef | experta.Rule):
            raise LoadError(f"{rule!r} is not a rule: mark it with @Rule(...)")
        name = rule.name if isinstance(rule, RuleDef) else name or getattr(rule, "__name__", "<unnamed>")
        key, rules = (getattr(rule, "module", MAIN), str(name)), self._runtime.rules
        before = rules.get(key)
        try:
            if isinstance(rule, RuleDef):
                self._runtime.add_rule(rule)
            else:
                _add_python_rule(self._runtime, key[1], rule)
        finally:  # a test may raise with the rule in place
            if key in rules and (rules[key] is not before or before is rule):
                self._runtime.added.pop(key, None)
                self._runtime.added[key] = rule, name

    def remove_rule(self, rule: RuleDef | str) -> None:
        found = [known for known in self._runtime.rules.values() if rule in (known, known.name)]
        if not found:
            raise DefruleError(f"there is no rule {rule if isinstance(rule, str) else rule.name}")
        self._runtime.remove_rule(found[0])
        self._runtime.added.pop((found[0].module, found[0].name), None)

    def query(self, *conditions: Any) -> list[dict[str, Any]]:
        """The variables of each match of these conditions, written as in a rule. Oldest facts first."""
        from .queries import Queries

        queries: Queries = self._runtime.queries or Queries(self._runtime)
        self._runtime.queries = queries
        return queries.matches(conditions)

    def record(self, limit: int = 2_000_000) -> None:
        """From now on keep the latest `limit` firings and changes, which `why` reads."""
        KnowledgeEngine._audit().record(self, limit)

    def why(self, fact: Fact | int) -> Explanation:
        """The firings and facts that led to a fact, down to those that were given."""
        explanation: Explanation = KnowledgeEngine._audit().why(self, fact)
        return explanation

    def why_not(self, rule: str, /, **values: Any) -> Explanation:
        """Why a rule is not about to fire, or not with its variables bound to these values."""
        explanation: Explanation = KnowledgeEngine._audit().why_not(self, rule, values)
        return explanation

    def listen(self, listener: Listener) -> None:
        self._runtime.listen(listener)

    def unlisten(self, listener: Listener) -> None:
        self._runtime.unlisten(listener)

    def relation(self, key: Hashable) -> Relation:
        return self._runtime.relation(key)

    @cached_property
    def memory(self) -> WorkingMemory:
        return self._runtime.memory

    @cached_property
    def rules(self) -> Any:
        """The RuleDefs, in order of definition."""
        return self._runtime.rules.values()

    def write(self, text: str) -> None:
        self._runtime.write(text)

    def read_line(self) -> str | None:
        return self._runtime.read_line()

    def fact_from_clips(self, name: str, fields: Fields) -> Any:
        """The Fact that CLIPS notation stands for, checked but not yet declared."""
        fact_class = _fact_class(self._runtime, name)
        fact = fact_from_fields(fact_class, fields, keywords_of(self._runtime, fact_class))
        try:
            self._facts.check(fact)
        except (ValueError, KeyError, IndexError) as error:
            raise DefruleError(str(error.args[0])) from error
        return fact


def runtime_of(engine: KnowledgeEngine) -> Runtime:
    """For tools that work on users' engines, where any other name may have been taken."""
    return engine._runtime


@contextmanager
def each_new_engine(greet: Callable[[KnowledgeEngine], object]) -> Iterator[None]:
    """Meanwhile, call `greet` with every engine that any thread makes, before it has rules."""
    _greeters.append(greet)
    try:
        yield
    finally:
        _greeters.remove(greet)


def _those_named(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {key: value for key, value in arguments.items() if takes_all or key in parameters}


def _fact_class(runtime: Runtime, name: str) -> Any:
    for key, relation in runtime.relations.items():
        if relation.name == name and isinstance(key, type):
            return _STAND_INS.get(key, key)
    return fact_class_named(name, [key for key in runtime.relations if isinstance(key, type)], runtime.engine)


def _add_python_rule(runtime: Runtime, name: str, rule: Any) -> None:
    try:
        runtime.add_rule(translate(name, rule, runtime))
    except RuleError:  # a test failed on a fact that was already there
        raise
    except DefruleError as error:
        position = position_of(rule._wrapped or next(iter(rule), None))  # a bare @Rule holds its method
        prefix = "" if error.message.startswith(f"rule {name} ") else f"rule {name}: "
        raise LoadError(prefix + error.message, position) from None


def _strategy_name(engine: KnowledgeEngine) -> str:
    stock = experta.KnowledgeEngine
    strategy = "experta" if engine.__strategy__ is stock.__strategy__ else engine.__strategy__
    if not isinstance(strategy, str) or not engine.__matcher__.__module__.startswith(
        ("experta.", "defrule.")
    ):
        raise LoadError(
            f"{type(engine).__name__} brings its own strategy or matcher class, "
            "which only Experta's engine can use: run it with `defrule run --stock`"
        )
    return strategy
