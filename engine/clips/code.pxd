cimport cython

from ..model.expressions cimport Call, If, Variable
from .trees cimport Builder


@cython.final
cdef class Check:
    cdef readonly object expression
    cdef readonly tuple variables
    cdef readonly object shape, specificity


cdef class Actions:
    cdef readonly tuple statements
    cdef readonly object types, module, position


cdef tuple _rule_variables(node, known)
cdef _shape(expression, tuple variables)
cdef _specificity(expression)
