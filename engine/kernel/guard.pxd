cimport cython

from .records cimport *


@cython.final
cdef class Guard:
    cdef public bint busy, spoiled
    cdef public object mend
    cdef object failure
    cdef Code changes

    cpdef check(self)
    cpdef change(self, object action)
    cdef _make(self, object action)
    cpdef defer(self, BaseException error)
    cdef report(self)
    cdef tell(self, list hearers, tuple details)
