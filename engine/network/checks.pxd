cimport cython

from ..kernel.elements cimport Relation


@cython.final
cdef class Place:
    cdef readonly Py_ssize_t level
    cdef readonly Relation relation
    cdef readonly object slot, start, stop
    cdef Place own, fact
    cdef bint is_optional
    cdef dict readers, _fields

    @cython.locals(place=Place)
    cpdef list parts(self)
    @cython.locals(place=Place)
    cdef Place field(self, slot, start, stop)


cdef class Check:
    cdef list leaves(self)

cdef class Equals(Check):
    cdef readonly Place place
    cdef readonly object value

cdef class Same(Check):
    cdef readonly Place place, other

cdef class Length(Check):
    cdef readonly Place place
    cdef readonly Py_ssize_t least
    cdef readonly bint exact

cdef class Holds(Check):
    cdef readonly object shape
    cdef readonly tuple places
    cdef readonly object predicate

cdef class Inverse(Check):
    cdef readonly Check check
    cdef list leaves(self)

cdef class Several(Check):
    cdef readonly tuple checks
    cdef readonly bint every
    cdef list leaves(self)


@cython.locals(check=Check)
cdef list _leaves(checks)
