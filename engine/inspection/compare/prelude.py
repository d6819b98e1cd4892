"""What course programs of the 6.30 era use and CLIPS 6.4.2 has dropped, put back in CLIPS's own language."""

import re
from collections.abc import Collection, Iterator, Sequence

from ...clips.reader import Form, read
from ..forms import lists_in

_SETTINGS = ("incremental-reset", "static-constraint-checking", "auto-float-dividend")
OLD_FUNCTIONS = {
    "length": "(?x) (if (multifieldp ?x) then (length$ ?x) else (str-length ?x))",
    "member": "(?x ?in) (member$ ?x ?in)",
    "nth": "(?place ?in) (nth$ ?place ?in)",
    "subset": "(?part ?whole) (subsetp ?part ?whole)",
    "str-explode": "(?x) (explode$ ?x)",
    "str-implode": "(?x) (implode$ ?x)",
    "mv-append": "($?all) ?all",
    "mv-subseq": "(?first ?last ?in) (subseq$ ?in ?first ?last)",
    "mv-delete": "(?place ?in) (delete$ ?in ?place ?place)",
    "mv-replace": "(?place ?in $?new) (replace$ ?in ?place ?place ?new)",
    "wordp": "(?x) (symbolp ?x)",
    "sequencep": "(?x) (multifieldp ?x)",
    **{f"{verb}-{setting}": "($?any) TRUE" for verb in ("get", "set") for setting in _SETTINGS},
}
_CALLS_OLD_FUNCTION = re.compile(rf"\(\s*({'|'.join(OLD_FUNCTIONS)})(?![^\s()\"])")
_MODULE = "DEFRULE-PRELUDE"
TO_MAIN = "(set-current-module MAIN)"
_IMPORTED_TEMPLATES = r"(\(\s*import\s+\S+\s+deftemplate)\s([^()]*)\)"


def with_prelude(
    program: Sequence[tuple[Form, str]], defined: Collection[str]
) -> Iterator[tuple[Form | None, str]]:
    """Forms and their text, from one `(clear)` to the next. `defined` names its own deffunctions."""
    program = [
        (form, re.sub(_IMPORTED_TEMPLATES, _without_initial_fact, text) if form.head == "defmodule" else text)
        for form, text in program
    ]
    used = {name for _, text in program for name in _CALLS_OLD_FUNCTION.findall(text)}.difference(defined)
    with_initial_fact = {
        form.head
        for form, text in program
        if "initial-fact" in text and any(each.head == "initial-fact" for each in lists_in(read(text, "")))
    }
    prelude = [f"(deffunction {name} {rest})" for name, rest in OLD_FUNCTIONS.items() if name in used]
    if "defrule" in with_initial_fact and "deffacts" not in with_initial_fact:
        prelude.append("(deffacts initial-fact (initial-fact))")
    modules = [(form[1:2], text) for form, text in program if form.head == "defmodule"]
    if not prelude or not modules:
        yield from [*((None, text) for text in prelude), *program]
        return
    # The prelude is one more module, which all import. MAIN comes next, if it can.
    names = [name for name, _ in modules]
    main = modules[0][1] if names[0] == ["MAIN"] else None if ["MAIN"] in names else "(defmodule MAIN)"
    opening = [f"(defmodule {_MODULE} (export ?ALL))", *prelude, _importing(main) if main else TO_MAIN]
    yield from ((None, text) for text in opening)
    for form, text in program:
        yield form, text if form.head != "defmodule" else TO_MAIN if text == main else _importing(text)


def _without_initial_fact(port: re.Match[str]) -> str:
    """MAIN has none to export: it comes from the prelude."""
    names = [name for name in port[2].split() if name != "initial-fact"]
    return f"{port[1]} {' '.join(names)})" if names else ""


def _importing(defmodule: str) -> str:
    return f"{defmodule[:-1]} (import {_MODULE} ?ALL))"
