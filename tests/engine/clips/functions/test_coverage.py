"""No function goes untested, and none of CLIPS's goes unmentioned."""

import re
from pathlib import Path

import defrule.clips.loader  # noqa: F401 (it registers the functions that call other code)
from defrule.clips.functions import BUILTINS
from defrule.clips.parser.expressions import SYNTAX
from defrule.clips.parser.object_names import OBJECT_FUNCTIONS
from defrule.clips.parser.unsupported import UNSUPPORTED
from tests.engine.clips.functions.engines import Ours
from tests.engine.clips.functions.oracle import Oracle
from tests.engine.clips.functions.test_pure_functions import PURE

FOLDER = Path(__file__).parent
MANUAL = (FOLDER.parents[3] / "docs" / "clips-support.md").read_text(encoding="utf-8")


def test_every_built_in_has_a_case():
    texts = "".join(path.read_text(encoding="utf-8") for path in FOLDER.glob("*.*") if path.is_file())
    called = set(re.findall(r"\(([^\s()]+)[ )]", texts))
    assert sorted(BUILTINS.keys() - called - set(PURE) - OBJECT_FUNCTIONS) == []


def test_every_function_of_clips_is_built_in_or_declared_unsupported():
    theirs = {name for _, name in Oracle().eval("(get-function-list)").value if not name.startswith("(")}
    known = {*BUILTINS, *SYNTAX, *OBJECT_FUNCTIONS, *UNSUPPORTED}
    assert sorted(theirs - known) == ["python-function"]  # clipspy's own


def test_the_function_list_names_the_built_ins():
    assert {"+", "if", "assert", "printout", "eval"} <= set(Ours().value("(get-function-list)"))


def test_the_manual_lists_every_function():
    assert sorted(name for name in {*BUILTINS, *SYNTAX, *OBJECT_FUNCTIONS} if f"`{name}`" not in MANUAL) == []
