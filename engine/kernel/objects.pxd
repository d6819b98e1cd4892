cimport cython

from .control cimport SetQuery, values_of
from .instances cimport Instance, Layout, Slot
from .memory cimport WorkingMemory
from .messages cimport Turn, begin_initialising, build, end_initialising, given_value, send, set_defaults
from .population cimport Population
from .records cimport *
from .trees cimport FALSE_SYMBOL, TRUE_SYMBOL, Constant, Frame, Tree


cdef class ObjectTree(Tree):
    cdef object position

    cdef object attempt(self, Population population, Frame frame)


@cython.final
cdef class Send(ObjectTree):
    cdef Tree receiver, message
    cdef tuple arguments


@cython.final
cdef class NextHandler(ObjectTree):
    cdef Tree turn, arguments


cdef class SlotOf(ObjectTree):
    cdef Tree instance
    cdef object name, owner

    cdef Slot slot(self, Instance instance)


@cython.final
cdef class SetSlot(SlotOf):
    cdef tuple sources


cdef class Overriding(ObjectTree):
    cdef object function
    cdef tuple subjects, names, sources
    cdef bint delays

    cdef object act(self, Population population, Frame frame)
    cdef bint initialise(self, Population population, Frame frame, Instance instance, bint by_message) except -1


@cython.final
cdef class Make(Overriding):
    pass


@cython.final
cdef class Initialise(Overriding):
    pass


@cython.final
cdef class Alter(Overriding):
    cdef public object message


@cython.final
cdef class Unmake(ObjectTree):
    cdef Tree instance
    cdef object otherwise


@cython.final
cdef class Delay(ObjectTree):
    cdef Tree body


@cython.final
cdef class Query(SetQuery):
    cdef str module

    cdef tuple _family(self, Frame frame, Layout named)


cdef Population population_of(Frame frame)
cdef Population _new_population(Frame frame)
cdef tuple _arguments(object receiver, tuple trees, Frame frame)
