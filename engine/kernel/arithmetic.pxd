cimport cython

from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, WHOLE_FLOAT_TYPE, Constant, Frame, Tree


cdef class Numeric(Tree):
    cdef Tree first, second
    cdef tuple operands
    cdef int operator
    cdef Index count
    cdef Code integer
    cdef bint is_by_integer
    cdef object name, reject, position

    cdef fail(self, str reason)


@cython.final
cdef class Arithmetic(Numeric):
    cdef Code _whole(self, Code a, Code b) except? -1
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


cdef int ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, MIN, MAX, ABS, EQUAL, UNEQUAL, LESS, AT_MOST, MORE, AT_LEAST

cdef _reject(Numeric tree, Index index, Frame frame)
cdef int _order(Index kind, Code integer, double real, Index other, Frame frame) noexcept
cdef int _operand(Numeric tree, Index index, Frame frame) except -1
