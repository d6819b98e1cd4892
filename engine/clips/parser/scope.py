"""The names that one construct or command can use, and a record of those that it does use."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...kernel.host import LEVELS_ON_A_STACK
from ...model.expressions import Global, Node, Variable
from ..constructs import Construct, Deffunction, Defgeneric, Defglobal, Key, Template
from ..domains import EVERYTHING, Domain
from ..functions import BUILTINS, Builtin
from ..kinds import ANY, Types
from ..namespace import Namespace, ResolutionError, suggestion
from ..reader import Form, Name
from .object_names import OBJECT_FUNCTIONS, object_language
from .unsupported import UNSUPPORTED

CONDITION_KEYWORDS = frozenset({"and", "or", "not", "test", "exists", "forall", "logical", "declare"})


@dataclass(frozen=True)
class Binding:
    types: Types = ANY
    template: Template | None = None  # of the fact that it holds, where that is certain
    loop: str | None = None  # the loop that owns it
    domain: Domain = EVERYTHING  # of its value, or of each of its fields
    slot_of: Callable[[Form, int], Node] | None = None  # if it holds an instance: parses `?variable:slot`


ANYTHING = Binding()


def function_named(namespace: Namespace, name: str) -> Builtin | Deffunction | Defgeneric | None:
    """A program's own functions come first: they may take a name that only earlier versions reserved."""
    own = namespace.find(Deffunction, name) or namespace.find(Defgeneric, name)
    if own or name in namespace.python_functions:
        return own or namespace.python_functions[name]
    if name in OBJECT_FUNCTIONS:
        object_language()
    return BUILTINS.get(name)


def bind_targets(form: Form, start: int = 0, end: int = -1) -> list[str]:
    """The variables that its items may bind, in written order."""
    names: list[str] = []
    pending: list[Form] = []
    _push_forms(pending, form, start, len(form) if end < 0 else min(end, len(form)))
    while pending:
        form = pending.pop()
        if len(form) > 1 and type(form[1]) is Name and form.head == "bind" and not form[1].is_global:
            names.append(form[1].text)
        _push_forms(pending, form, 0, len(form))
    return names


def _push_forms(pending: list[Form], form: Form, start: int, end: int) -> None:
    for index in range(end - 1, start - 1, -1):
        if type(form[index]) is Form:
            pending.append(form[index])


def _assert_hint(form: Form) -> str:
    fact = form.text if len(form.text) < 60 and "\n" not in form.text else f"({form[0]} ...)"
    return f"; to add it as a fact, write (assert {fact})"


class Scope:
    def __init__(self, namespace: Namespace, top_level: bool = False) -> None:
        self.namespace = namespace
        self.top_level = top_level  # any variable may have been bound by an earlier command
        self.variables: dict[str, Binding] = {}
        self.hidden: set[str] = set()  # bound in a `not`, or in only some branches of an `or`
        self.defining: Deffunction | Defgeneric | None = None  # it may call itself
        self.home: str | None = None  # a handler runs in its class's module
        self.may_return = False
        self.may_break = False
        self.statement: Form | None = None  # the latest whose value is not wanted, as an action's is not
        self.uses: set[Key] = set()
        self.depth = 0
        self._templates: dict[str, Template] = {}

    def admit_binds(self, form: Form, start: int, end: int = -1) -> None:
        """A variable counts as defined wherever its `bind` stands, and may then hold anything."""
        for name in bind_targets(form, start, end):
            self.variables[name] = ANYTHING

    def deeper(self) -> bool:
        """Enter a bracket, and say whether that takes a fresh stack. Lower `depth` on leaving it."""
        self.depth += 1
        return self.depth % LEVELS_ON_A_STACK == 0

    def variable(self, form: Form, index: int) -> Variable:
        name: Name = form[index]
        if not name.text:
            raise form.expected("a value or a named variable", index)
        if name.text in self.variables:
            return Variable(name.text)
        if self.top_level:
            return Variable(name.text, position=form.position_of(index))
        hint = suggestion(name.text, self.variables, "?{}")
        if name.text in self.hidden:
            hint = ": it is bound only inside a not, exists or forall, or in only some branches of an or"
        raise form.error(f"{name} has no value here{hint}", index)

    def global_variable(self, form: Form, index: int) -> Global:
        name: Name = form[index]
        found = self.namespace.find(Defglobal, name.text)
        if found is None:
            hint = self.namespace.hint(Defglobal, name.text, pattern="?*{}*")
            raise ResolutionError(
                f"there is no global variable {name}{hint}", form.position_of(index), name.text
            )
        self._use(found)
        return Global(found.name, found.module)

    def function(self, form: Form, keywords: Iterable[str]) -> Builtin | Deffunction | Defgeneric:
        if (name := form.head) is None:
            is_infix = len(form) > 2 and type(form[1]) is str and form[1] in BUILTINS
            hint = f"; {form[1]} goes before its arguments" if is_infix else ""
            if form[1:2] == ["of"]:
                hint = "; an instance goes in a definstances, in make-instance or in a .pins file"
            raise form.expected("a function's name", 0, hint)
        own = self.defining
        found = own if own and own.name == name else function_named(self.namespace, name)
        is_unknown = found is None or (name == "class" and len(form) > 2 and found is BUILTINS.get(name))
        if is_unknown and form is self.statement and self._is_fact(form):
            raise ResolutionError(f"{name} is not an action{_assert_hint(form)}", form.position_of(0), name)
        if found is None:
            if name in UNSUPPORTED:
                raise form.error(UNSUPPORTED[name], 0)
            if name in ("then", "else"):
                raise form.error(f"{name} is a word of its if, and takes no brackets of its own")
            others = [*BUILTINS, *OBJECT_FUNCTIONS, *keywords, *self.namespace.python_functions]
            hint = self.namespace.hint(Deffunction, name, others)
            hint = hint or (_assert_hint(form) if form is self.statement else "")
            raise ResolutionError(f"there is no function named {name}{hint}", form.position_of(0), name)
        if isinstance(found, Construct):
            self._use(found)
        else:
            self.namespace.called.add(found.name)
        return found

    def is_own(self, name: str) -> bool:
        """Whether the program has a function of its own by that name."""
        found = function_named(self.namespace, name)
        return bool(self.defining and self.defining.name == name) or found is not BUILTINS.get(name)

    def _is_fact(self, form: Form) -> bool:
        """Textbooks write a conclusion as `(class ?id yes)`. CLIPS's function `class` takes one argument."""
        if self.namespace.defined_later(Deffunction, form[0]):
            return False
        return bool(self.namespace.find(Template, form[0])) or (form[0] == "class" and len(form) > 2)

    def warn(self, form: Form, index: int, message: str) -> None:
        self.namespace.warn(form.error(message, index))

    def binding(self, item: object) -> Binding:
        """What is known of an item that is a variable."""
        return (
            self.variables.get(item.text, ANYTHING) if type(item) is Name and not item.is_global else ANYTHING
        )

    def template(self, form: Form) -> Template:
        """The template of a fact or a pattern. Using a new name defines an ordered one."""
        name = form.symbol(0, "a symbol as the first field")
        if name in self._templates:
            return self._templates[name]
        found = self.namespace.find(Template, name)
        if found is None:
            if name in CONDITION_KEYWORDS or "::" in name:
                raise form.error(f"a fact cannot begin with {name}", 0)
            found = Template(name, self.namespace.current_module, position=form.position)
            self.namespace.add(found)
        self._templates[name] = found
        self._use(found)
        return found

    def known_template(self, form: Form, index: int) -> Template:
        name = form[index]
        found = self.namespace.find(Template, name)
        if found is None:
            hint = self.namespace.hint(Template, name)
            raise ResolutionError(
                f"there is no deftemplate named {name}{hint}", form.position_of(index), name
            )
        self._use(found)
        return found

    def missing_template(self, form: Form, index: int) -> ResolutionError:
        """For slots in a fact or pattern that has no deftemplate."""
        message = f"there is no deftemplate named {form[0]} before this point, so it has no slots"
        return ResolutionError(message + self.template_hint(form[0]), form.position_of(index), form[0])

    def template_hint(self, name: str) -> str:
        if not self.namespace.explains:
            return ""
        templates = [each for each in self.namespace.all(Template) if each.slots is not None]
        current = self.namespace.current_module
        for each in templates:
            if each.name == name:
                return f"; module {each.module} defines it, but {current} does not import it"
        later = self.namespace.defined_later(Template, name)
        return later or suggestion(name, [each.name for each in templates])

    def _use(self, construct: Construct) -> None:
        self.uses.add(construct.key)
