cimport cython

from ..model.rules cimport Accumulate, And, Exists, Forall, Group, Logical, Not, Or, Pattern, Test


@cython.final
cdef class Quantified:
    cdef readonly bint exists
    cdef readonly tuple row


@cython.final
cdef class Accumulated:
    cdef readonly Accumulate condition
    cdef readonly tuple row


cpdef bint is_test(item) except -1
cdef bint _are_tests(tuple row) except -1
cdef list _lengths(conditions, bint in_logical)
cdef bint _holds_logical(condition) except -1
cdef tuple _simple_row(conditions)
cdef list _rows(conditions, Py_ssize_t depth)
cdef list _joined(list parts)
cdef Py_ssize_t _size(tuple row) except -1
cdef list _ways(condition, Py_ssize_t depth)
cdef Quantified _negated(tuple row)
cdef tuple _negations(conditions, Py_ssize_t depth)
cdef tuple _folded(tuple row, bint in_group)
cdef Quantified _only(tuple row)
cdef bint _is_group(item) except -1
