"""What is known about a value before the program runs: the set of Python types that it may have."""

from types import NoneType

from ..kernel.elements import FactAddress
from ..kernel.instances import Instance
from ..model.values import InstanceName, String, WholeFloat

Types = frozenset[type]

INTEGER: Types = frozenset({int})
FLOAT: Types = frozenset({float, WholeFloat})
NUMBER = INTEGER | FLOAT
SYMBOL: Types = frozenset({str})
ADDRESS: Types = frozenset({FactAddress})
MULTIFIELD: Types = frozenset({tuple})
CONSTANT_TYPES = NUMBER | {str, String, InstanceName}
FIELD: Types = CONSTANT_TYPES | ADDRESS | {Instance, object}  # `object` is whatever a Python function returns
NOT_FIELD = MULTIFIELD | {NoneType}
ANY = FIELD | NOT_FIELD
