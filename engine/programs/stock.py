"""`--stock`: runs a Python program on Experta's own matcher and agenda."""

import logging
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

from ..kernel.elements import Element
from ..kernel.failures import blamed
from ..model.errors import DefruleError, LoadError
from ..model.rules import RuleDef
from ..python.code import PythonAction
from ..python.declaring import ID
from ..python.engine import KnowledgeEngine
from ..python.language import END
from ..python.members import fact_class_named, members
from ..python.relations import ClassRelation
from ..python.stock import experta
from ..python.views import fact_from_fields
from . import script
from .choice import chosen_engine
from .host import Host, LimitReached
from .imports import experta_with
from .program import Outcome, Program, drive, supervised
from .session import Session

_BEYOND_EXPERTA = ("LOGICAL", "SEQ", "MANY", "COUNT", "SUM", "MIN", "MAX", "COLLECT", "ACCUMULATE")


def launch_on_stock(program: Program, watch: Sequence[str] = (), limit: int | None = None) -> Outcome:
    if program.is_clips:
        raise LoadError("--stock is for Python programs; `defrule compare` runs CLIPS programs on real CLIPS")
    if program.strategy not in (None, "experta"):
        raise LoadError(f"Experta's own matcher has no strategy {program.strategy}")
    logging.basicConfig()  # as importing Experta would have: its `watch` shows nothing otherwise
    session, log = Session(Host(), None), _Log(watch, limit)
    base = _engine_base(session, log)
    with supervised(session) as outcome, ExitStack() as stack:
        stack.enter_context(log.attached())
        if program.engine_class:
            engine = _rebuilt(program.engine_class, base)()
        else:
            stack.enter_context(experta_with({experta.KnowledgeEngine: base}))
            stack.enter_context(_defrule_as_experta(base))
            module = stack.enter_context(script.as_main(program.files[0], program.arguments))
            script.execute(program.files[0], module)
            engine = None if session.drives_itself else chosen_engine(module, program.engine_name)
        drive(program, session, engine, outcome, _declare_file)
    return outcome


def _engine_base(session: Session, log: "_Log") -> type:
    class KnowledgeEngine(experta.KnowledgeEngine):  # type: ignore[misc]
        def __init__(self) -> None:
            if any(field is END for pattern in _patterns(self) for field in pattern.values()):
                _refuse("END")
            super().__init__()

        def reset(self, **arguments: Any) -> None:
            session.engine = log.engine = self
            if session.loading:
                session.was_reset = log.begun = True
            super().reset(**arguments)

        def run(self, steps: float = float("inf")) -> None:
            session.engine = log.engine = self
            session.has_run = log.begun = True
            try:
                super().run(steps)
            except Exception as error:
                raise _blamed(error)  # noqa: B904

    return KnowledgeEngine


def _blamed(error: Exception) -> Exception:
    """Experta does not say which activation failed, but its run loop still holds it."""
    for loop, callee in pairwise(frame for frame, _ in traceback.walk_tb(error.__traceback__)):
        if loop.f_code is experta.KnowledgeEngine.run.__code__ and callee.f_code.co_name == "__call__":
            activation = loop.f_locals["activation"]
            action = PythonAction(activation.rule._wrapped, ())
            rule = RuleDef(activation.rule.__name__, (), action, position=action.position)
            return blamed(error, rule, None, map(_element, sorted(activation.facts, key=itemgetter(ID))))
    return error


def _element(fact: Any) -> Element:
    return Element(ClassRelation(type(fact)), fact, fact.__factid__)


def _rebuilt(engine_class: type, base: type) -> type:
    """The same rules and methods on another base."""
    own = engine_class.__mro__[: engine_class.__mro__.index(KnowledgeEngine)]
    namespace = {name: value for owner in reversed(own) for name, value in vars(owner).items()}
    return type(engine_class.__name__, (base,), namespace)


@contextmanager
def _defrule_as_experta(base: type) -> Iterator[None]:
    names = ("Fact", "InitialFact", "Rule", "DefFacts", "watch", "unwatch")
    stock = {"KnowledgeEngine": base, **{name: getattr(experta, name) for name in names}}
    stock |= {name: partial(_refuse, name) for name in _BEYOND_EXPERTA}
    exported = vars(sys.modules["defrule"])  # what the program's own imports will find
    ours = {name: exported[name] for name in stock}
    exported.update(stock)
    try:
        yield
    finally:
        exported.update(ours)


def _refuse(name: str, *_: object) -> None:
    raise LoadError(f"Experta's own matcher has no {name}")


def _patterns(engine: Any) -> Iterator[Any]:
    for rule in members(engine, experta.Rule).values():
        yield from experta.matchers.rete.utils.extract_facts(rule)


def _declare_file(engine: Any, path: str) -> int:
    from ..clips.fact_files import fields_of, read_facts

    keywords: dict[Any, set[Any]] = {}
    for pattern in _patterns(engine):
        keywords.setdefault(type(pattern), set(pattern.__fields__)).update(pattern)
    forms = read_facts(path)
    for form in forms:
        try:
            fact_class = fact_class_named(form[0], keywords, engine)
            engine.declare(fact_from_fields(fact_class, fields_of(form), keywords.get(fact_class, ())))
        except DefruleError as error:
            raise form.error(error.message) from None
        except ValueError as error:
            raise form.error(str(error)) from None
    return len(forms)


class _Log(logging.Filter):
    """Experta tells of its work only through its loggers. This counts firings, and writes CLIPS's lines."""

    def __init__(self, watch: Sequence[str], limit: int | None) -> None:
        self.watch = watch
        self.limit = limit
        self.fired = 0
        self.begun = False
        self.engine: Any = None

    @contextmanager
    def attached(self) -> Iterator[None]:
        items = {"facts", "rules", "activations"} & {*self.watch}  # Experta has no others
        if self.limit is not None:
            items.add("rules")
        levels = {logger: logger.level for logger in (getattr(experta.watchers, i.upper()) for i in items)}
        for logger in levels:
            logger.setLevel(logging.INFO)
            logger.addFilter(self)
        try:
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
                logger.removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        item = record.name.rpartition(".")[2].lower()
        if item == "rules":
            if self.fired == self.limit:
                raise LimitReached(self.fired)
            self.fired += 1
        if self.begun and item in self.watch:
            sys.stdout.write(self._line(item, str(record.msg).split()[0], record.args) + "\n")
        return False

    def _line(self, item: str, arrow: str, details: Any) -> str:
        if item == "rules":
            return f"FIRE {details[0]:4} {details[1]}: {_indices(details[2])}"
        if item == "activations":
            salience = getattr(getattr(self.engine, details[0], None), "salience", 0)
            return f"{arrow} Activation {salience:<6} {details[0]}: {_indices(details[1])}"
        element = _element(details[0])
        return f"{arrow} f-{element.index:<5} {element}"


def _indices(facts: str) -> str:
    """Experta keeps an activation's facts as a set, so their order in the rule is lost."""
    return ",".join(f"f-{index}" for index in sorted(map(int, re.findall(r"\d+", facts))))
