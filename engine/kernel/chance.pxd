cimport cython

from .records cimport *


@cython.final
cdef class Random:
    cdef Codes words
    cdef Index front

    cpdef int draw(self) noexcept


cdef Code WORD
