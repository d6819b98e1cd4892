cimport cython

from ...model.expressions cimport Assert, Call, Change, Constant, Fields, Variable
from ..reader cimport Form
from .scope cimport Scope


cdef class FactParser:
    cdef readonly Scope scope

    cpdef expression(self, Form form, Py_ssize_t index)
    cpdef tuple expressions(self, Form form, Py_ssize_t start)
    cpdef result_types(self, node)
    cpdef fact(self, Form form)
    cdef tuple _ordered_values(self, Form form)
    cdef tuple _values(self, Form form)
    cdef list _slots(self, Form form, Py_ssize_t start, template)
    cpdef check_slot(self, slot, values, Form form)
    cdef _check_variable_in_slot(self, slot, Form form, Py_ssize_t index)
