cimport cython

from .elements cimport Element, is_own_hash, put_integer, put_value
from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, WHOLE_FLOAT_TYPE, Constant, Frame, Tree


cdef class Numeric(Tree):
    cdef Tree first, second
    cdef tuple operands
    cdef int operator, accepted
    cdef Index count
    cdef Code integer
    cdef bint is_by_integer, is_chained
    cdef object name, reject, position

    cdef fail(self, str reason)
    cdef inline object _boxed(self, Index kind, Frame frame)


@cython.final
cdef class Arithmetic(Numeric):
    cdef inline Code _whole(self, Code a, Code b) except? -1
    cdef Code _divided(self, Code a, Code b) except? -1
    cdef double _real(self, double a, double b) except? -1


@cython.final
cdef class Extreme(Numeric):
    pass


@cython.final
cdef class Absolute(Numeric):
    pass


@cython.final
cdef class Comparison(Numeric):
    pass


cdef int _reject(Numeric tree, Index index, Frame frame) except -1
cdef int _order(Index kind, Code integer, double real, Index other, Frame frame) noexcept
cdef int _operand(Numeric tree, Index index, Frame frame) except -1
