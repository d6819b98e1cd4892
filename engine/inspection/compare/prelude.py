"""What course programs of the 6.30 era use and CLIPS 6.4.2 has dropped, put back in CLIPS's own language."""

from collections.abc import Collection, Iterator, Sequence

from defrule.clips.reader import Form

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
_MODULE = "DEFRULE-PRELUDE"


class Prelude:
    def __init__(self, forms: Sequence[Form], defined: Collection[str]) -> None:
        """`defined` names the program's own deffunctions."""
        heads = {(form.head, each.head) for form in forms for each in lists_in(form)}
        used = {head for _, head in heads}
        self._modules = [form[1:2] for form in forms if form.head == "defmodule"]
        self._constructs = [
            f"(deffunction {name} {definition})"
            for name, definition in OLD_FUNCTIONS.items()
            if name in used and name not in defined
        ]
        if ("defrule", "initial-fact") in heads and ("deffacts", "initial-fact") not in heads:
            self._constructs.append("(deffacts initial-fact (initial-fact))")

    def constructs(self) -> Iterator[str]:
        """In a program with modules, the prelude is one more, which all of them import."""
        if self._modules and self._constructs:
            yield f"(defmodule {_MODULE} (export ?ALL))"
        yield from self._constructs
        if self._modules and self._constructs and ["MAIN"] not in self._modules:
            yield self.importing("(defmodule MAIN)")

    def importing(self, defmodule: str) -> str:
        return f"{defmodule[:-1]} (import {_MODULE} ?ALL))" if self._constructs else defmodule


def lists_in(form: Form, calls_only: bool = False) -> Iterator[Form]:
    """A form and all within it. With `calls_only`, not the facts of an `assert`."""
    pending = [form]
    while pending:
        yield (form := pending.pop())
        inner = [item for item in form if type(item) is Form]
        if calls_only and form.head == "assert":
            inner = [item for fact in inner for item in fact if type(item) is Form]
        pending += inner
