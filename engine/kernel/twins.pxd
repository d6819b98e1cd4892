cimport cython

from .elements cimport Element
from .guard cimport Guard
from .records cimport *


@cython.final
cdef class Twins:
    cdef Guard guard
    cdef Marks marks
    cdef Borrowings heads
    cdef Hash mask
    cdef Index used, filled

    cdef inline Hash _place_for(self, Hash hashed) noexcept
    cdef Element find(self, Element element)
    cdef bint _same(self, Element a, Element b) except -1
    cdef add(self, Element element)
    cdef Borrowed _put(self, Element element) noexcept
    cdef void remove(self, Element element) noexcept
    cdef _rebuild(self)


cdef Hash _mark(Hash spread) noexcept
