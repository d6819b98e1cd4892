cimport cython

from .elements cimport Element, address_of, code_of, copy_value, put_value, same, value_at, values_in
from .records cimport *


@cython.final
cdef class Context:
    cdef readonly object engine
    cdef readonly list cells
    cdef public object on_bind, on_call
    cdef public bint checks_constraints
    cdef object memory
    cdef Index calls, commands, height
    cdef Hash ticks

    cdef int tick(self) except -1


@cython.final
cdef class Frame:
    cdef readonly Context context
    cdef Record left, right
    cdef Borrowings stack
    cdef Index base, top, room
    cdef bint returning, breaking, begun
    cdef Code integer
    cdef double real
    cdef object other, error

    cdef Index reserve(self, Index size) except -1
    cdef int _grow(self, Index start) except -1
    cdef void drop(self, Index start) noexcept
    cdef inline int unbox(self, object value) except -1
    cdef int _unbox_other(self, object value) except -1


cdef class Tree:
    cdef object value(self, Frame frame)
    cdef bint holds(self, Frame frame) except -1
    cdef int measure(self, Frame frame) except -1
    cdef int store(self, Frame frame, Element element, Index position) except -1


cdef class Test(Tree):
    pass


@cython.final
cdef class Constant(Tree):
    cdef readonly object constant


@cython.final
cdef class Field(Tree):
    cdef readonly bint is_column, is_fact, is_right
    cdef readonly Index up, slot
    cdef bint is_item, is_run
    cdef Index start_anchor, start_offset, stop_anchor, stop_offset

    cdef public bint is_result

    cdef inline Record record(self, Frame frame) noexcept
    cdef int _measure_in(self, Record record, Frame frame) except -1
    cdef object of(self, Record record)
    cdef object read(self, Element element, Borrowed cuts)
    cdef inline Borrowed _item(self, Borrowed fact, Index position) except NULL
    cdef inline Index length(self, Borrowed fact) except -1
    cdef inline Index start(self, Index length, Borrowed cuts) noexcept
    cdef inline Index stop(self, Index length, Borrowed cuts) noexcept


@cython.final
cdef class Held(Tree):
    cdef readonly Index slot, column


cdef class Binary(Test):
    cdef Tree first, second


@cython.final
cdef class Both(Binary):
    pass


@cython.final
cdef class Either(Binary):
    pass


@cython.final
cdef class Not(Test):
    cdef Tree test


@cython.final
cdef class Same(Binary):
    cdef bint wanted


@cython.final
cdef class SameColumns(Test):
    cdef Field first, second
    cdef bint wanted


@cython.final
cdef class ColumnIs(Test):
    cdef Field column
    cdef object constant
    cdef Code code
    cdef bint wanted


@cython.final
cdef class HasLength(Test):
    cdef Field field
    cdef Index least
    cdef bint exact


@cython.final
cdef class IsEmpty(Test):
    cdef Field run


cdef object TRUE_SYMBOL, FALSE_SYMBOL, NO_VALUE, WHOLE_FLOAT_TYPE

cdef bint is_false(object value) except -1
cdef Index _edge(Index anchor, Index offset, Index length, Borrowed cuts) noexcept
cdef int _measure_boxed(Tree tree, Frame frame) except -1

ctypedef int (*Unchecked)(Borrowed, Borrowed) noexcept


cdef inline int _holds(Borrowed test, Borrowed frame) except -1:
    return (<Tree>test).holds(<Frame>frame)

cdef inline void _catch(Frame frame) noexcept:
    try:
        raise_pending()
    except BaseException as error:
        frame.error = error

cdef inline object call_with(object function, Frame frame, Index start, tuple keywords):
    cdef Index named = len(keywords)
    frame.begun = True
    return VECTORCALL(function, frame.stack + start, frame.top - start - named, <Borrowed>keywords if named else NULL)

cdef inline int verdict(Borrowed test, Borrowed frame) noexcept:
    cdef int answer = (<Unchecked>_holds)(test, frame)
    if answer < 0:
        _catch(<Frame>frame)
    return answer
