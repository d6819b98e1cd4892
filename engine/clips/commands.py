"""The built-in functions that read, define or call other code. Importing this adds them to `BUILTINS`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..model.errors import EvaluationError, LoadError
from ..model.values import FALSE, String
from . import fact_files, fact_operations
from .constructs import Construct, Deffunction
from .functions import BUILTINS
from .functions.multifields import create
from .functions.registry import (
    ANY,
    BOOLEAN,
    INTEGER,
    LEXEME,
    MULTIFIELD,
    STRING,
    SYMBOL,
    VOID,
    builtin,
)
from .functions.state import warn
from .functions.watching import unwatched
from .kinds import NUMBER
from .parser.constructs import is_construct
from .parser.expressions import SYNTAX
from .parser.scope import function_named
from .program import Omission, Rehearsal, read_file
from .reader import Flaw, Form, read

_PROGRESS = {
    "defrule": "*",
    "deftemplate": "%",
    "deffacts": "$",
    "defglobal": ":",
    "deffunction": "!",
    "defmodule": "+",
    "defclass": "#",
    "definstances": "@",
    "defmessage-handler": "~",
    "defgeneric": "^",
    "defmethod": "&",
}

builtin("and", result=BOOLEAN, least=2)(lambda *values: FALSE not in values)
builtin("or", result=BOOLEAN, least=2)(lambda *values: values.count(FALSE) < len(values))
builtin("not", result=BOOLEAN)(lambda value: value == FALSE)


@builtin("retract", ANY, result=VOID, least=1)
def retract(engine: Any, *facts: object) -> None:
    for argument, fact in enumerate(facts, 1):
        fact_operations.retract(engine, fact, argument)


def _callable(engine: Any, name: str) -> Callable[[Sequence[object]], object]:
    function = function_named(engine.namespace, str(name))
    if function is None:
        hint = (
            ", that takes ordinary arguments"
            if name in SYNTAX
            else engine.namespace.hint(Deffunction, name, BUILTINS)
        )
        raise EvaluationError(f"there is no function named {name}{hint}")
    if isinstance(function, Construct):
        return lambda arguments: engine.call(function.module, function.name, arguments)
    return lambda arguments: function.call(engine, arguments)


@builtin("funcall", LEXEME, ANY)
def call_by_name(engine: Any, name: str, *arguments: object) -> object:
    return _callable(engine, name)(arguments)


@builtin("sort", SYMBOL, ANY, result=MULTIFIELD)
def sort(engine: Any, name: str, *values: object) -> tuple[object, ...]:
    """The function says if two values must change places. Python's sort would ask in another order."""
    fields = create(*values)
    if name in ("<", ">") and all(map(_is_exact_number, fields)):  # then the order of asking cannot show
        return tuple(sorted(fields, key=float, reverse=name == "<"))  # type: ignore[arg-type]
    return merge_sorted(fields, _callable(engine, name))


def merge_sorted(
    items: tuple[object, ...], must_swap: Callable[[Sequence[object]], object]
) -> tuple[object, ...]:
    if len(items) < 2:
        return items
    middle = (len(items) + 1) // 2
    left, right = merge_sorted(items[:middle], must_swap), merge_sorted(items[middle:], must_swap)
    result, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if must_swap((left[i], right[j])) != FALSE:
            result.append(right[j])
            j += 1
        else:
            result.append(left[i])
            i += 1
    return (*result, *left[i:], *right[j:])


def _is_exact_number(value: Any) -> bool:
    return type(value) in NUMBER and abs(value) <= 2**53


def _only_item(engine: Any, function: str, text: str) -> Form:
    engine.function_state.note_symbols(text)
    document = read(str(text), f"<{function}>")
    if len(document) != 1:
        raise document.expected("the end of the text" if document else "an expression", min(1, len(document)))
    return document


def _within_string(function: str, error: LoadError | EvaluationError) -> EvaluationError:
    """Without a position, so that the call in the program gives its own."""
    if error.message.startswith(f"{function} failed"):  # the innermost says enough, of maybe thousands
        return EvaluationError(error.message)
    excerpt = f" in {error.position.text.strip()[:200]}" if error.position else ""
    return EvaluationError(f"{function} failed{excerpt}: {error.message}")


@builtin("eval", LEXEME)
def evaluate(engine: Any, text: str) -> object:
    try:
        return engine.value_of(_only_item(engine, "eval", text), 0)
    except (LoadError, EvaluationError) as error:
        if error.position and error.position.file == "<eval>":
            raise _within_string("eval", error) from None
        raise


@builtin("assert-string str-assert", STRING)
def assert_string(engine: Any, text: str) -> object:
    try:
        command = _only_item(engine, "assert-string", text)
        command.form(0, "a fact in brackets")
        command.insert(0, "assert")
        return engine.execute(command)
    except LoadError as error:
        raise _within_string("assert-string", error) from None


@builtin("build", LEXEME, result=BOOLEAN)
def build(engine: Any, text: str) -> bool:
    try:
        form = _only_item(engine, "build", text)[0]
        if is_construct(form):
            engine.execute(form)
        return is_construct(form)
    except (LoadError, EvaluationError) as error:
        warn(str(error))
        return False


@builtin("check-syntax", STRING)
def check_syntax(engine: Any, text: str) -> object:
    try:
        document = read(str(text), "<check-syntax>")
        if not document or type(document[0]) is not Form:
            return "MISSING-LEFT-PARENTHESIS"
        if document[0].head is None:
            return "EXPECTED-SYMBOL_TYPE-AFTER-LEFT-PARENTHESIS"
        Rehearsal(engine.namespace.copy()).parse(document[0])
    except LoadError as error:
        return (String(error.message), FALSE)
    return FALSE if len(document) == 1 else "EXTRANEOUS-INPUT-AFTER-LAST-PARENTHESIS"


def _take_file(engine: Any, path: str, commands: bool, progress: bool = False) -> bool:
    """As in CLIPS, what is sound in a file with errors is taken."""
    try:
        document = read_file(str(path), skim=True)
    except LoadError as error:
        warn(str(error))
        return False
    rehearsal = Rehearsal(engine.namespace.copy())
    rehearsal.namespace.documents = [document]
    forms = [*rehearsal.sound_steps(document, commands)]
    problems: list[LoadError | Omission] = [*rehearsal.warnings, *rehearsal.omissions]
    for problem in problems:
        if not engine.has_reported(problem.position):
            warn(str(problem))
    passes_over = not commands and any(type(item) is Form and not is_construct(item) for item in document)
    if passes_over:
        warn(f"load passes over the commands in {path}; batch would run them")
    engine.function_state.note_symbols(document.text)
    with engine.namespace.warning(None):
        for form in forms:
            engine.execute(form)
            if progress:
                engine.write(_PROGRESS[form[0]] * (form.count("=") if form.head == "defglobal" else 1))
    if progress:
        engine.write("\n")
    return not (passes_over or rehearsal.omissions or Flaw in map(type, document))


@builtin("load", LEXEME, result=BOOLEAN)
def load(engine: Any, path: str) -> bool:
    return _take_file(engine, path, commands=False, progress=not engine.function_state.watch_muted)


@builtin("load*", LEXEME, result=BOOLEAN)
def load_quietly(engine: Any, path: str) -> bool:
    return _take_file(engine, path, commands=False)


@builtin("batch* batch", LEXEME, result=BOOLEAN)
def batch(engine: Any, path: str) -> bool:
    return _take_file(engine, path, commands=True)


@builtin("load-facts", LEXEME, result=INTEGER)
def load_facts(engine: Any, path: str) -> int:
    try:
        return fact_files.assert_facts(engine, str(path))
    except LoadError as error:
        warn(str(error))
        return -1


@builtin("clear", result=VOID)
def clear(engine: Any) -> None:
    if engine.running:
        warn("clear cannot be used while rules are firing")
    else:
        with unwatched(engine, "facts", "activations", "instances"):
            engine.clear()
