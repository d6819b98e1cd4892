cimport cython

from .control cimport Function, spliced
from .elements cimport NAME_TYPE
from .instances cimport Instance, Layout, Slot
from .population cimport Population
from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, Frame


cdef class Handler:
    cdef readonly object definition

    cdef object handle(self, Population population, Frame frame, tuple arguments, object turn)


@cython.final
cdef class Written(Handler):
    cdef Function function


@cython.final
cdef class Native(Handler):
    cdef object function


@cython.final
cdef class Getter(Handler):
    cdef object name


@cython.final
cdef class Putter(Handler):
    cdef object name


@cython.final
cdef class Creator(Handler):
    pass


@cython.final
cdef class Initialiser(Handler):
    pass


@cython.final
cdef class Deleter(Handler):
    pass


cdef class Modifier(Handler):
    cdef bint by_message

    cdef list _overrides(self, object argument)
    cdef _apply(self, Population population, Frame frame, Instance instance, list overrides)


@cython.final
cdef class Duplicator(Modifier):
    cdef _copy(self, Population population, Frame frame, Instance copy, Slot slot, object value)


@cython.final
cdef class Chain:
    cdef readonly tuple handlers, befores, afters
    cdef readonly Index arounds
    cdef Population population

    cdef object proceed(self, Frame frame, Index position, tuple arguments)
    cdef inline int _call_each(self, Borrowed handlers, Frame frame, tuple arguments) except -1
    cdef inline object _call(self, Borrowed handler, Frame frame, tuple arguments, object turn)
    cdef object _call_aloud(self, Handler handler, Frame frame, tuple arguments, object turn)


@cython.final
cdef class Turn:
    cdef Chain chain
    cdef Index position
    cdef tuple arguments


cdef object invoke(Function function, Frame frame, object hidden, tuple arguments)
cpdef object send(Population population, Frame frame, object message, tuple arguments)
cpdef object given_value(Slot slot, tuple values)
cpdef set_defaults(Population population, Instance instance)
cdef begin_initialising(Instance instance)
cdef bint end_initialising(Instance instance) except -1
cdef Instance build(Population population, Frame frame, object name, Layout layout, bint by_message)
cdef Instance _receiver(Handler handler, tuple arguments, Index count)
