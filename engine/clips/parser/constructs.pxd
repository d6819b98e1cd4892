cimport cython

from ..namespace cimport Namespace
from ..reader cimport Form
from .conditions cimport ConditionParser
from .expressions cimport ExpressionParser
from .scope cimport Binding, Scope


cdef class ConstructParser:
    cdef readonly Form form
    cdef readonly Namespace namespace
    cdef readonly Scope scope
    cdef readonly ExpressionParser expressions
    cdef public Py_ssize_t start

    cpdef _name(self, kind)
    cpdef dict _common(self)
    @cython.locals(binding=Binding)
    cpdef defrule(self)
