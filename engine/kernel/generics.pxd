cimport cython

from .control cimport Function, values_of
from .elements cimport NAME_TYPE
from .instances cimport Instance, Layout
from .messages cimport invoke
from .objects cimport ObjectTree
from .population cimport Population
from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, Frame, Tree, is_false


@cython.final
cdef class Method:
    cdef readonly object definition
    cdef Function function
    cdef tuple classes, queries
    cdef Index least, most

    cpdef bint applies(self, Population population, Frame frame, tuple arguments) except -1
    cdef bint _is_of(self, Population population, object value, tuple classes) except -1


@cython.final
cdef class Generic:
    cdef readonly object name
    cdef public tuple methods

    cpdef object call(self, Population population, Frame frame, tuple arguments)


@cython.final
cdef class Turn:
    cdef tuple methods, arguments
    cdef Index position


@cython.final
cdef class Dispatch(ObjectTree):
    cdef Index number
    cdef tuple arguments


@cython.final
cdef class NextMethod(ObjectTree):
    cdef Tree turn, arguments
    cdef bint only_asks


cdef bint _is_among(Layout layout, tuple classes) except -1
cdef Index _applicable(Population population, Frame frame, tuple methods, Index start, tuple arguments) except -2
cpdef object run(Population population, Frame frame, tuple methods, Index position, tuple arguments)
