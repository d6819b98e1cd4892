"""`watch` and `dribble-on`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...kernel.events import Listener
from ...model.values import written
from ...python.engine import runtime_of
from ...python.watch_lines import ITEMS, Watcher
from ..constructs import Construct, Deffunction, Defglobal, Defrule, Template
from .channels import File
from .input_output import open_file
from .listing import print_lines
from .registry import BOOLEAN, LEXEME, SYMBOL, VOID, builtin, reject
from .state import close

# In the order in which CLIPS lists them.
_WATCHABLE = """facts instances slots rules activations messages message-handlers generic-functions methods
    deffunctions compilations statistics globals focus""".split()  # noqa: SIM905
_SUBJECTS: dict[str, type[Construct]] = {
    "facts": Template,
    "rules": Defrule,
    "activations": Defrule,
    "deffunctions": Deffunction,
    "globals": Defglobal,
}
_DRIBBLE = "<dribble>"


def watcher_of(engine: Any) -> Watcher:
    """The one that `watch` and `unwatch` control."""
    if engine.function_state.watcher is None:
        engine.function_state.watcher = Watcher(engine)
    watcher: Watcher = engine.function_state.watcher
    return watcher


def mute(engine: Any) -> None:
    """From now on the program's own `watch` and `unwatch` check their arguments, and do no more."""
    engine.function_state.watch_muted = True


@contextmanager
def unwatched(engine: Any, *items: str) -> Iterator[None]:
    paused = [lines for item, lines in watcher_of(engine).watching.items() if item in items]
    for lines in paused:
        engine.unlisten(lines)
    try:
        yield
    finally:
        for lines in paused:
            engine.listen(lines)


def _subjects(engine: Any, function: str, item: str, names: Sequence[str]) -> list[Construct]:
    if item not in _WATCHABLE:
        reject(function, 1, f"all, or one of {', '.join(_WATCHABLE)}", item)
    if names and item in ("instances", "slots"):
        return [engine.objects.class_named(function, name) for name in names]
    if item in ("message-handlers", "generic-functions", "methods"):  # these are watched all together
        return []
    kind = _SUBJECTS.get(item)
    subjects: list[Any] = [kind and engine.namespace.find(kind, name) for name in names]
    if None in subjects:
        at = subjects.index(None)
        reject(function, at + 2, f"the name of a {kind.kind}" if kind else "nothing", names[at])
    return subjects


def _switch(engine: Any, function: str, item: str, names: Sequence[str]) -> None:
    for each in _WATCHABLE if item == "all" else [item]:
        subjects = [subject.name for subject in _subjects(engine, function, each, names)]
        if engine.function_state.watch_muted:
            continue
        if each in ITEMS:
            getattr(watcher_of(engine), function)(each, subjects)
            if subjects:
                continue
        (engine.watched.add if function == "watch" else engine.watched.discard)(each)
    context = runtime_of(engine).context
    context.on_bind = partial(_show_bind, engine) if "globals" in engine.watched else None
    context.on_call = partial(_show_call, engine) if "deffunctions" in engine.watched else None
    if engine.has_objects:
        engine.objects.follow_watch()


def _show_bind(engine: Any, name: str, old: object, new: object) -> None:
    engine.write(f":== ?*{name}* ==> {written(new)} <== {written(old)}\n")


def _show_call(engine: Any, arrow: str, function: Deffunction, depth: int, arguments: object) -> None:
    engine.write(f"DFN {arrow} {function.name} ED:{depth} {written(arguments)}\n")


@builtin("watch", SYMBOL, result=VOID)
def watch(engine: Any, item: str, *names: str) -> None:
    _switch(engine, "watch", item, names)


@builtin("unwatch", SYMBOL, result=VOID)
def unwatch(engine: Any, item: str, *names: str) -> None:
    _switch(engine, "unwatch", item, names)


@builtin("get-watch-item", SYMBOL, result=BOOLEAN)
def is_watched(engine: Any, item: str) -> bool:
    _subjects(engine, "get-watch-item", item, ())
    return item in engine.watched


@builtin("list-watch-items", SYMBOL, result=VOID)
def print_watched(engine: Any, item: str | None = None, *names: str) -> None:
    def state(item: str, subject: Construct | None = None) -> str:
        if subject and item in ITEMS:
            lines = watcher_of(engine).watching.get(item)
            return f"{subject.name} = {'on' if lines and lines.shows(subject.name) else 'off'}"
        return f"{subject.name if subject else item} = {'on' if item in engine.watched else 'off'}"

    if item is None:
        return print_lines(engine, map(state, _WATCHABLE))
    subjects = _subjects(engine, "list-watch-items", item, names)
    lines = [state(item), *(state(item, subject) for subject in subjects)]
    if item in _SUBJECTS and not subjects:
        for module in engine.namespace.modules:
            own = engine.namespace.all(_SUBJECTS[item], module)
            lines += [f"{module}:", *(f"   {state(item, subject)}" for subject in own)]
    return print_lines(engine, lines)


class _Dribble(Listener):
    def __init__(self, file: File) -> None:
        self.file = file

    def printed(self, text: str) -> None:
        self.file.write(text)


@builtin("dribble-on", LEXEME, result=BOOLEAN)
def dribble_on(engine: Any, path: str) -> bool:
    dribble_off(engine)
    if not open_file(engine, path, _DRIBBLE, "w"):
        return False
    engine.function_state.dribble = _Dribble(engine.function_state.files.pop(_DRIBBLE))
    engine.listen(engine.function_state.dribble)
    return True


@builtin("dribble-off", result=BOOLEAN)
def dribble_off(engine: Any) -> bool:
    if dribble := engine.function_state.dribble:
        engine.function_state.dribble = None
        engine.unlisten(dribble)
        close(dribble.file)
    return True
