cimport cython

from .elements cimport Element
from .nodes cimport Terminal
from .records cimport *


@cython.final
cdef class Level:
    cdef readonly object salience
    cdef list queue
    cdef int number
    cdef Record first, last
    cdef bint is_awake, is_mixed

    cdef void push(self, Record token) noexcept
    cdef void remove(self, Record token) noexcept


@cython.final
cdef class Strategy:
    cdef readonly str name
    cdef int kind
    cdef bint keeps_lists
    cdef list nodes
    cdef Codes ours, theirs

    cdef Record best(self, Level level) noexcept
    cdef void sort(self, Level level) noexcept
    cdef void insert(self, Level level, Record token) noexcept
    cdef Record _paired(self, Record token) noexcept
    cdef Record _merged(self, Record a, Record b) noexcept
    cdef bint _precedes(self, Record a, Record b) noexcept
    cdef inline Code _lead(self, Record token) noexcept
    cdef void _read(self, Codes key, Record token) noexcept
    cdef inline Code _recency(self, Borrowed fact, bint is_first) noexcept
    cdef Index _finish(self, Codes key, Terminal terminal, Code lot, Code age) noexcept


cdef int DEPTH, BREADTH, SIMPLICITY, COMPLEXITY, RANDOM, LEX, MEA, EXPERTA
cdef Code SHORTER
cdef Index _sort(Codes key, Index end) noexcept
cdef Index _distinct(Codes key, Index end) noexcept
