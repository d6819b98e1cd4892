"""The base class of a translated program."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, ClassVar

from ..clips import fact_operations
from ..clips.constructs import Template
from ..clips.engine import ClipsEngine
from ..clips.fact_operations import only_value
from ..clips.functions.multifields import create
from ..clips.functions.state import warn
from ..clips.trees import evaluate
from ..kernel import changes
from ..kernel.elements import Element, FactAddress, Relation
from ..kernel.trees import Constant, Tree
from ..model.errors import EvaluationError
from ..model.rules import MAIN
from ..model.values import is_symbol
from ..python.language import Fact
from ..python.stock import experta
from .constructs import Declarations, Yielded, clips_name
from .functions import METHODS
from .values import clips_value, python_value


class Engine(ClipsEngine):
    """Its rules are Python's, and its facts are CLIPS's: they match, change and print as they do there.

    Each function of CLIPS that needs an engine is a method: `self.printout`, `self.read`, `self.gensym`.
    """

    templates: ClassVar[Sequence[type]] = ()  # its Fact classes
    modules: ClassVar[Mapping[str, Sequence[str | type]]] = {}  # each imports whole modules, or templates
    taken_symbols: ClassVar[Sequence[str]] = ()  # those that `gensym_star` must pass over
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {}  # those that `funcall` and `eval` can name
    _declarations: ClassVar[Declarations]
    _classes: ClassVar[dict[Template, Any]]
    _slot_names: ClassVar[dict[str, str]]  # by keyword

    def __init_subclass__(cls) -> None:
        cls._declarations = Declarations(cls)
        cls.program = cls._declarations.program
        cls._classes = {template: each for each, template in cls._declarations.templates.items()}
        cls._slot_names = {
            keyword: name
            for template, each in cls._classes.items()
            for keyword, name in zip(each.__fields__, template.slots_by_name, strict=True)
        }

    def get_rules(self) -> list[Any]:
        """None is left to add: they are among the program's constructs, as the DefFacts are."""
        return []

    def _declare_deffacts(self, arguments: dict[str, Any]) -> None:
        pass

    def assert_facts(self, facts: Iterable[Any]) -> None:
        if not isinstance(facts, Yielded):
            super().assert_facts(facts)
            return
        for fact in facts.generate(self):
            self.declare(fact)

    def _define_rules(self) -> bool:
        self._runtime.view = self._view
        self.function_state.taken_symbols.update(self.taken_symbols)
        return super()._define_rules()

    def _new_relation(self, key: Hashable) -> Relation:
        template = self._declarations.templates.get(key)
        return self._runtime.relation(template) if template else super()._new_relation(key)

    def _is_string(self, relation: Any, where: str | int, text: str) -> bool:
        return not is_symbol(text)

    def _view(self, runtime: object, element: Element) -> Any:
        relation, values = element.relation, python_value(self, element.values)
        fact_class = self._classes.get(getattr(relation, "template", None), Fact)  # type: ignore[arg-type]
        keywords = fact_class.__fields__ or relation.slots
        fact = dict.__new__(fact_class)  # `__init__` would look for values to freeze, and there are none
        dict.update(fact, zip(keywords, values, strict=False) if keywords else enumerate(values))
        fact.__factid__, vars(fact)["_address"] = element.index, FactAddress(element)
        return fact

    def take(self, deferred: type | str) -> None:
        """Define a Fact class, or by its attribute's name a rule, a DefFacts or a Global."""
        construct = self._declarations.constructs[deferred]
        self.define(construct)
        self.namespace.current_module = construct.module

    def declare(self, *facts: Any) -> Any:
        """As CLIPS's `assert`, it splices in tuples, and returns the last fact even if it was there."""
        element = None
        for fact in facts:
            if not isinstance(fact, experta.Fact):
                raise ValueError(f"only a Fact can be declared, not {fact!r}")
            relation: Any = self._runtime.relation(self._declarations.template_of(type(fact)))
            values = self._values(fact, relation.template)
            if self._runtime.context.checks_constraints:
                fact_operations.check(relation, values)
            element = self.memory.insert(relation.element(values))
        return False if element is None else self._runtime.fact(element)

    def _values(self, fact: Any, template: Template) -> tuple[object, ...]:
        given = {key: clips_value(value) for key, value in fact.items() if key != "__factid__"}
        for key in given.keys() - fact.__fields__.keys():
            if template.slots or not isinstance(key, int):
                raise EvaluationError(f"{template.name} has no slot named {key}")
        if template.slots is None:
            return create(*given.values())
        values = []
        for key, slot in zip(fact.__fields__, template.slots, strict=True):
            if key not in given:
                values.append(self.slot_default(template, slot))
            else:
                values.append(create(given[key]) if slot.multi else only_value(slot.name, given[key]))
        return tuple(values)

    def modify(self, fact: Any, /, **slots: Any) -> Any:  # type: ignore[override]
        """As in CLIPS, the fact keeps its index, and nothing happens if no slot changes."""
        return self._change("modify", fact, slots)

    def duplicate(self, fact: Any, /, **slots: Any) -> Any:  # type: ignore[override]
        return self._change("duplicate", fact, slots)

    def _change(self, function: str, fact: Any, slots: dict[str, Any]) -> Any:
        sources: dict[Any, Tree] = {
            self._slot_names.get(keyword) or clips_name(keyword): Constant(clips_value(value))
            for keyword, value in slots.items()
        }
        change = changes.Change(function, Constant(clips_value(fact)), sources, fact_operations, None)
        return python_value(self, evaluate(self._runtime, change))

    def leave(self, module: str = MAIN) -> None:
        """What `return` does among a rule's actions: its module loses the focus."""
        self.agenda.pop_focus(module)

    def bind(self, attribute: str, value: object) -> object:
        """Set a Global, within an expression."""
        setattr(self, attribute, value)
        return value

    def restore(self, attribute: str) -> object:
        """Give a Global its first value again."""
        definition: Any = self._declarations.constructs[attribute]
        return self.bind(attribute, python_value(self, self.first_value(definition)))

    def each(self, *members: Any) -> Iterator[Any]:
        """The facts of a Fact class, or of a tuple of them; with several `members`, each combination.

        Like a fact-set query, it misses the facts that are retracted meanwhile, and meets new ones.
        """
        templates = self._declarations.templates
        given = [[templates.get(each) or clips_value(each) for each in create(member)] for member in members]
        relations = [fact_operations.relations(self, each) for each in given]
        view, current = self._runtime.fact, self.memory.current
        if len(members) == 1:
            return map(view, chain.from_iterable(map(self._elements, relations[0])))
        combinations = self._combinations(relations, ())
        return (tuple([view(current(each) or each) for each in elements]) for elements in combinations)

    def _combinations(
        self, members: Sequence[Sequence[Relation]], chosen: tuple[Element, ...]
    ) -> Iterator[tuple[Element, ...]]:
        if not members:
            yield chosen
            return
        for element in (each for relation in members[0] for each in self._elements(relation)):
            if not all(map(self.memory.current, chosen)):
                return
            yield from self._combinations(members[1:], (*chosen, element))

    def _elements(self, relation: Relation) -> Iterator[Element]:
        """It looks at twice as many each time, so that finding an early one is quick."""
        last, most = -1, 8
        while True:
            found = self.memory.elements_of(relation, most)
            unseen = [each for each in found if each.index > last]
            if not unseen and len(found) < most:
                return
            yield from filter(None, map(self.memory.current, unseen))
            last, most = unseen[-1].index if unseen else last, 2 * len(found) + 8

    @contextmanager
    def attempt(self) -> Iterator[list[Exception]]:
        """CLIPS's `try`: an error becomes a warning, and goes in the list."""
        errors: list[Exception] = []
        try:
            yield errors
        except (EvaluationError, ArithmeticError, TypeError, UnboundLocalError) as error:
            warn(str(error))
            errors.append(error)


for _name, _method in METHODS.items():
    setattr(Engine, _name, _method)
