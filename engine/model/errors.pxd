cimport cython


@cython.final
cdef class Position:
    cdef readonly object file
    cdef readonly Py_ssize_t line, column
    cdef readonly object text
