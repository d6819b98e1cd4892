"""What is known about a value before the program runs: the set of Python types that it may have."""

from types import NoneType

from ..kernel.elements import FactAddress
from ..model.values import InstanceName, String, WholeFloat


class Unbound:
    """The class itself stands in a variable that has no value."""


Types = frozenset[type]

INTEGER: Types = frozenset({int})
FLOAT: Types = frozenset({float, WholeFloat})
NUMBER = INTEGER | FLOAT
SYMBOL: Types = frozenset({str})
ADDRESS: Types = frozenset({FactAddress})
MULTIFIELD: Types = frozenset({tuple})
VOID: Types = frozenset({NoneType})
CONSTANT_TYPES = NUMBER | {str, String, InstanceName}
FIELD: Types = CONSTANT_TYPES | ADDRESS | {object}  # `object` is whatever a Python function returns
NOT_FIELD = MULTIFIELD | VOID
ANY = FIELD | NOT_FIELD
UNBOUND: Types = frozenset({Unbound})
BOOL: Types = frozenset({bool})  # not a CLIPS value: TRUE or FALSE, as Python tests it
