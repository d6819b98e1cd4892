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
    cdef Borrowed find(self, Element element) except <Borrowed>-1
    cdef inline Borrowed _find_at(self, Hash place, Element element) except <Borrowed>-1
    cdef bint _same(self, Element a, Element b) except -1
    cdef Borrowed add(self, Element element, bint allows_twins) except <Borrowed>-1
    cdef inline Borrowed _put(self, Element element, Hash place) noexcept
    cdef void remove(self, Element element) noexcept
    cdef _rebuild(self)


cdef Hash _mark(Hash spread) noexcept
