"""What the rest of the front end needs of objects and generic functions. Importing it adds to `BUILTINS`."""

from collections.abc import Iterator

from ..constructs import Construct
from ..generics import commands as generic_commands  # noqa: F401
from ..generics import parser as generic_parser
from ..generics.trees import dispatch
from ..namespace import Namespace
from ..reader import Form
from . import call_parser, files, functions, questions, reports  # noqa: F401
from .call_parser import set_slot
from .class_parser import ClassParser
from .pattern_parser import parse_pattern
from .system import ObjectSystem
from .trees import send_tree, tree

__all__ = [
    "SYNTAX",
    "ObjectSystem",
    "dispatch",
    "parse_construct",
    "parse_pattern",
    "send_tree",
    "set_slot",
    "tree",
]

SYNTAX = call_parser.SYNTAX | generic_parser.SYNTAX


def parse_construct(form: Form, namespace: Namespace) -> Iterator[Construct]:
    parser = generic_parser.GenericParser if form.head in ("defgeneric", "defmethod") else ClassParser
    yield from getattr(parser(form, namespace), form[0].replace("-", "_"))()
