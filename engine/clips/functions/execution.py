"""Running, the agenda and the focus stack."""

import time
from typing import Any

from ...kernel.events import Listener
from ...kernel.journal import Activation
from ...kernel.strategies import STRATEGIES
from ...model.values import FALSE, number, written
from ...python.engine import runtime_of
from ..constructs import Defrule, Module
from .listing import find, print_by_module, print_lines
from .registry import BOOLEAN, INTEGER, MULTIFIELD, SYMBOL, VOID, builtin
from .state import warn
from .watching import watcher_of


@builtin("reset", result=VOID)
def reset(engine: Any) -> None:
    """Called from a rule, it lets the run go on."""
    cycle = runtime_of(engine).cycle
    running = cycle.running
    engine.reset()
    cycle.running = running


class _Breakpoints(Listener):
    def __init__(self, engine: Any) -> None:
        self.engine = engine

    def finished(self, activation: Activation) -> None:
        following = self.engine.agenda.peek()
        if (
            following
            and (following.rule.module, following.rule.name) in self.engine.function_state.breakpoints
        ):
            self.engine.agenda.advance()  # CLIPS leaves the emptied modules first
            self.engine.write(f"Breaking on rule {following.rule.name}.\n")
            self.engine.halt()


@builtin("run", INTEGER, result=VOID)
def run(engine: Any, limit: int = -1) -> None:
    """Called from a rule, it does nothing."""
    if engine.running:
        return
    steps = float("inf") if limit < 0 else limit
    breakpoints = _Breakpoints(engine) if engine.function_state.breakpoints else None
    if breakpoints:
        engine.listen(breakpoints)
    start = time.perf_counter()
    try:
        fired = engine.run(steps)
    finally:
        if breakpoints:
            engine.unlisten(breakpoints)
    if limit == 2 * fired:  # CLIPS compares the count with what is left of the limit, and not with the limit
        engine.write("rule firing limit reached\n")
    if "statistics" in engine.watched:
        seconds = time.perf_counter() - start
        engine.write(f"{fired} rules fired        Run time is {written(number(seconds))} seconds.\n")
        engine.write(f"{written(number(fired / seconds if seconds else 0.0))} rules per second.\n")


class _HaltNotice(Listener):
    """CLIPS says that a watched rule has halted the run, once the rule's actions are over."""

    def __init__(self, engine: Any) -> None:
        self.engine = engine

    def finished(self, activation: Activation) -> None:
        self.engine.unlisten(self)
        lines, name = watcher_of(self.engine).watching.get("rules"), activation.rule.name
        if lines and lines.shows(name):
            self.engine.write(
                f"[PRCCODE4] WARNING: Execution halted during the actions of defrule '{name}'.\n"
            )


@builtin("halt", result=VOID)
def halt(engine: Any) -> None:
    if engine.running and "rules" in watcher_of(engine).watching:
        engine.listen(_HaltNotice(engine))
    engine.halt()


@builtin("set-break", SYMBOL, result=VOID)
def set_break(engine: Any, name: str) -> None:
    if rule := find(engine, "set-break", Defrule, name):
        engine.function_state.breakpoints.add((rule.module, rule.name))


@builtin("remove-break", SYMBOL, result=VOID)
def remove_break(engine: Any, name: str | None = None) -> None:
    breakpoints = engine.function_state.breakpoints
    if name is None:
        breakpoints -= {each for each in breakpoints if each[0] == engine.namespace.current_module}
    elif rule := find(engine, "remove-break", Defrule, name):
        if (rule.module, rule.name) not in breakpoints:
            warn(f"remove-break finds no breakpoint on {name}")
        breakpoints.discard((rule.module, rule.name))


@builtin("show-breaks", SYMBOL, result=VOID)
def show_breaks(engine: Any, module: str | None = None) -> None:
    def names(module: str) -> list[str]:
        rules = engine.namespace.all(Defrule, module)
        return [rule.name for rule in rules if (module, rule.name) in engine.function_state.breakpoints]

    print_by_module(engine, "show-breaks", module, names)


@builtin("agenda", SYMBOL, result=VOID)
def print_agenda(engine: Any, module: str | None = None) -> None:
    def lines(module: str) -> list[str]:
        return [f"{activation.salience:<6} {activation}" for activation in engine.agenda.listing(module)]

    print_by_module(engine, "agenda", module, lines, "activation")


@builtin("get-strategy", result=SYMBOL)
def get_strategy(engine: Any) -> object:
    return engine.agenda.strategy


@builtin("set-strategy", SYMBOL, result=SYMBOL)
def set_strategy(engine: Any, name: str) -> object:
    previous = engine.agenda.strategy
    if name not in STRATEGIES:
        warn(f"set-strategy knows no strategy {name}; choose from {', '.join(STRATEGIES)}")
        return previous
    engine.agenda.strategy = name
    return previous


@builtin("focus", SYMBOL, result=BOOLEAN, least=1)
def focus(engine: Any, *names: str) -> bool:
    """The first module named ends on top."""
    modules, push = engine.namespace.modules, engine.agenda.focus
    for name in names[::-1]:
        if name not in modules and not find(engine, "focus", Module, name):
            return False
        push(name)
    return True


@builtin("get-focus-stack", result=MULTIFIELD)
def get_focus_stack(engine: Any) -> tuple[str, ...]:
    return tuple(reversed(engine.agenda.focus_stack))


@builtin("get-focus", result=SYMBOL)
def get_focus(engine: Any) -> str:
    return next(iter(get_focus_stack(engine)), FALSE)


@builtin("list-focus-stack", result=VOID)
def print_focus_stack(engine: Any) -> None:
    print_lines(engine, get_focus_stack(engine))


@builtin("pop-focus", result=SYMBOL)
def pop_focus(engine: Any) -> object:
    return engine.agenda.pop_focus() or FALSE


@builtin("clear-focus-stack", result=VOID)
def clear_focus_stack(engine: Any) -> None:
    while engine.agenda.pop_focus():
        pass
