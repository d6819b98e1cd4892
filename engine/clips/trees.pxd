cimport cython

from ..model.expressions cimport Assert, Bind, Call, Change, Constant, Global, If, Variable


@cython.final
cdef class Builder:
    cdef readonly object runtime, namespace, position
    cdef readonly Py_ssize_t size, height
    cdef dict _slots, _first_slots
    cdef object _readers
    cdef Py_ssize_t _depth
    cdef bint _is_command, _throws_return, _throws_break

    cpdef Py_ssize_t new_slot(self)
    cpdef body(self, node, names=*, readers=*, bint is_wanted=*)
    cpdef scoped(self, tree)
    cpdef tree(self, node, place=*, bint is_wanted=*)
    cpdef list trees(self, nodes)
    cpdef multifield(self, nodes)
    cdef _variable(self, name, position)
    cpdef _compound(self, node, place, bint is_wanted)
    cdef _call(self, Call node, place, bint is_wanted)
    cdef _bind(self, Bind node)
