"""A CLIPS program as the forms that it is written in, before any of them is parsed."""

import os
from collections.abc import Iterable, Iterator

from ..clips.parser.constructs import is_construct
from ..clips.program import read_file, steps
from ..clips.reader import Form
from ..model.rules import MAIN


def own_name(construct: Form) -> str:
    return str(construct[1:2] and construct[1]).rpartition("::")[2]


def forms_of(document: Form, including: tuple[str, ...] = ()) -> Iterator[Form]:
    """Its forms, with those of each file that it loads in that command's place."""
    for form in steps(document):
        match form:
            case ["load" | "load*" | "batch" | "batch*" as command, str(path)] if os.path.isfile(path):
                if path in including:
                    raise form.error(f"{path} includes itself", 1)
                forms = forms_of(read_file(path, skim=True), (*including, path))
                yield from forms if command.startswith("batch") else filter(is_construct, forms)
            case _:
                yield form


def lists_in(form: Form, calls_only: bool = False) -> Iterator[Form]:
    """A form and all within it. With `calls_only`, not the facts of an `assert`."""
    pending = [form]
    while pending:
        yield (form := pending.pop())
        inner = [item for item in form if type(item) is Form]
        if calls_only and form.head == "assert":
            inner = [item for fact in inner for item in fact if type(item) is Form]
        pending += inner


def lost_constructs(forms: Iterable[Form], kind: str) -> Iterator[tuple[Form, Form]]:
    """Each construct of a kind that goes before any run could use it, and its namesake or the `(clear)`."""
    waiting: dict[tuple[str, str], Form] = {}
    module, running = MAIN, {"run", f"un{kind}"}
    for form in forms:
        if form == ["clear"]:
            yield from ((lost, form) for lost in waiting.values())
            waiting, module = {}, MAIN
        elif form.head in ("defmodule", "set-current-module"):
            module = own_name(form)
        elif is_construct(form):
            module = str(form[1:2] and form[1]).rpartition("::")[0] or module
            if form.head == "deffunction":
                running.add(own_name(form))  # a command that calls it may well run
            if form.head == kind:
                lost = waiting.get(key := (module, own_name(form)))
                if lost and lost.position != form.position:
                    yield lost, form
                waiting[key] = form
        elif any(each.head in running for each in lists_in(form, calls_only=True)):
            waiting = {}
