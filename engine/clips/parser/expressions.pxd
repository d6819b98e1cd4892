cimport cython

from ...model.expressions cimport Call, Constant, Variable
from ..reader cimport Form, Name
from .facts cimport FactParser
from .scope cimport Binding


cdef class ExpressionParser(FactParser):
    cpdef expression(self, Form form, Py_ssize_t index)
    @cython.locals(index=Py_ssize_t)
    cpdef tuple statements(self, Form form, Py_ssize_t start, end=*)
    cpdef call(self, Form form)
    cpdef _call(self, Form form)
    cpdef argument(self, Form form, Py_ssize_t index)
    cdef _check_arguments(self, Form form, function, tuple nodes)
    cdef _check_argument(self, Form form, Py_ssize_t place, node, function, wanted)


cdef _misfit(Binding binding, wanted)
