cimport cython


@cython.final
@cython.no_gc
cdef class Domain:
    cdef readonly object types, values, low, high
