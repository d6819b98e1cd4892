cimport cython


# With only such fields, it is nothing to the collector.
@cython.final
cdef class Position:
    cdef readonly str file
    cdef readonly Py_ssize_t line, column
    cdef readonly str text
