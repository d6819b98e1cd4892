cimport cython

from .elements cimport same
from .memory cimport WorkingMemory
from .records cimport *
from .trees cimport FALSE_SYMBOL, NO_VALUE, Context, Frame, Tree


@cython.final
cdef class Local(Tree):
    cdef Index slot
    cdef object missing


@cython.final
cdef class Cell(Tree):
    cdef Index number
    cdef object missing


@cython.final
cdef class SetLocal(Tree):
    cdef Index slot
    cdef Tree source


@cython.final
cdef class SetCell(Tree):
    cdef Index number
    cdef Tree source
    cdef object name


@cython.final
cdef class Sequence(Tree):
    cdef tuple steps


@cython.final
cdef class If(Tree):
    cdef Tree condition, then, otherwise


@cython.final
cdef class Switch(Tree):
    cdef Tree subject, otherwise
    cdef tuple values, bodies


cdef class Loop(Tree):
    cdef Tree body

    cdef bint stops(self, Frame frame) noexcept


@cython.final
cdef class While(Loop):
    cdef Tree condition


@cython.final
cdef class Count(Loop):
    cdef Tree first, last
    cdef Index slot


@cython.final
cdef class Each(Loop):
    cdef Tree source
    cdef Index slot, index_slot


cdef class SetQuery(Loop):
    cdef tuple members
    cdef Tree condition
    cdef Index slot, held, count
    cdef bint stops_at_first, gathers, finds

    cdef bint search(self, Frame frame, tuple members, Index member, list found) except -1
    cdef void bind(self, Frame frame, Index member, object candidate) noexcept
    cdef bint is_there(self, Frame frame, Borrowed candidate) except -1
    cdef object as_value(self, object candidate)
    cdef bint consider(self, Frame frame, tuple members, Index member, list found, object candidate) except -1
    cdef bint _visit(self, Frame frame) except -1
    cdef bint all_there(self, Frame frame, Index count) except -1


@cython.final
cdef class Jump(Tree):
    cdef Tree source
    cdef bint returns, throws


@cython.final
cdef class Catch(Tree):
    cdef bint returns
    cdef Tree body


@cython.final
cdef class Deeper(Tree):
    cdef Tree body
    cdef Index height


@cython.final
cdef class Scope(Tree):
    cdef Tree body
    cdef Index size


@cython.final
cdef class Function:
    cdef readonly object definition
    cdef Tree body
    cdef Index size, least, height
    cdef bint takes_rest

    cdef inline object _run(self, Frame frame, Index start, Index height)


@cython.final
cdef class Invoke(Tree):
    cdef Index number
    cdef tuple arguments
    cdef object position


@cython.final
cdef class Actions(Tree):
    cdef Tree body
    cdef str module


cdef Index CALL_LIMIT, ROOM, BY_NAME

cdef object descend(Tree body, Frame frame, Index height)
cdef tuple values_of(tuple trees, Frame frame)
cpdef tuple spliced(tuple parts)
cpdef Index position_of(object field, tuple fields) except -1
