cimport cython

from .control cimport spliced, values_of
from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, Frame, Test, Tree, call_with


@cython.final
cdef class TheEngine(Tree):
    pass


@cython.final
cdef class Checked(Tree):
    cdef Tree source
    cdef frozenset types
    cdef object usual, otherwise, position


@cython.final
cdef class OfType(Test):
    cdef Tree source
    cdef frozenset types


cdef class Call(Tree):
    cdef object function, position
    cdef tuple arguments, keywords

    cdef object result(self, Frame frame)
    cdef fail(self, Frame frame)


@cython.final
cdef class Predicate(Call):
    pass


@cython.final
cdef class Method(Call):
    pass


@cython.final
cdef class Special(Call):
    pass


@cython.final
cdef class Row(Tree):
    cdef tuple parts
    cdef bint splices


@cython.final
cdef class Salience(Tree):
    cdef Tree source
    cdef Code limit
    cdef object complain
