"""The built-in functions whose usual case is written out in place, to save a call."""

from ...model.values import FALSE, InstanceName, String
from ..kinds import FIELD, FLOAT, INTEGER, MULTIFIELD, NUMBER, SYMBOL, Types

TYPE_TESTS = {
    "numberp": NUMBER,
    "integerp": INTEGER,
    "floatp": FLOAT,
    "symbolp": SYMBOL,
    "stringp": frozenset({String}),
    "multifieldp": MULTIFIELD,
}
SMALL = 2**30 - 1  # Python compares integers of one digit fastest
_FRACTION: Types = frozenset({float})
TYPE_CONDITIONS = {INTEGER: "is int", _FRACTION: "is float", MULTIFIELD: "is tuple", FIELD: "is not tuple"}
# For a common call: its arguments' usual types, what else must hold, and then its value.
SHORT_CUTS: dict[str, tuple[tuple[Types, ...], str, str]] = {
    "mod": ((INTEGER, INTEGER), "{0} >= 0 and {1} > 0", "{0} % {1}"),
    "div": ((INTEGER, INTEGER), "{0} >= 0 and {1} > 0", "{0} // {1}"),
    "abs": ((INTEGER,), f"{{0}} > -{SMALL}", "abs({0})"),
    "max": ((INTEGER, INTEGER), "", "{1} if {1} > {0} else {0}"),
    "min": ((INTEGER, INTEGER), "", "{1} if {1} < {0} else {0}"),
    "round": ((_FRACTION,), "0.0 < {0} < 1e15", "int({0}) + ({0} % 1.0 >= 0.5)"),
    "integer": ((_FRACTION,), "-1e15 < {0} < 1e15", "int({0})"),
    "length$": ((MULTIFIELD,), "", "len({0})"),
    "nth$": ((INTEGER, MULTIFIELD), "0 < {0} <= len({1})", "{1}[{0} - 1]"),
    "first$": ((MULTIFIELD,), "", "{0}[:1]"),
    "rest$": ((MULTIFIELD,), "", "{0}[1:]"),
    "member$": ((FIELD, MULTIFIELD), "", f"{{1}}.index({{0}}) + 1 if {{0}} in {{1}} else {FALSE!r}"),
}
SELF_CHECKING = {"+", "-", "/", "<", "<=", ">", ">="}  # given one number, they refuse all but another
WRITTEN_BY_PYTHON = frozenset({str, String, InstanceName, int})
