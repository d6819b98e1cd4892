cimport cython


@cython.final
cdef class Domain:
    cdef readonly object types, values, low, high
