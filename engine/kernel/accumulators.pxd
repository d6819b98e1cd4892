cimport cython

from .elements cimport Element
from .records cimport *


@cython.final
cdef class Member:
    cdef Record token
    cdef object tally
    cdef readonly list elements
    cdef readonly object value
    cdef bint has_value
    cdef readonly bint is_counted
    cdef readonly Code ended


@cython.final
cdef class Result:
    cdef list log
    cdef Index length
    cdef Code version
    cdef readonly bint is_withdrawn
    cdef bint is_known
    cdef object known

    cdef list _members(self)


cdef class Collect:
    cdef add(self, Member member)
    cdef remove(self, Member member)
    cdef bint finish(self, Result result) except -1


cdef class Count(Collect):
    cdef Index count


cdef class Sum(Collect):
    cdef object whole, scaled, unbounded, rest
    cdef Index floats, others

    cdef _shift(self, object value, Index sign)
    cdef _shift_float(self, object value, Index sign)
    cdef _shift_other(self, object value, Index sign)


@cython.final
cdef class Ranked:
    cdef readonly Member member
    cdef bint is_reversed


cdef class Extreme(Collect):
    cdef bint is_greatest
    cdef list heap
    cdef Index count
    cdef dict unordered


cdef class Own(Collect):
    cdef object state, freeze


cdef class Applied(Collect):
    cdef object function, freeze


cdef bint _give(Result result, object value) except -1
