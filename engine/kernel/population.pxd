cimport cython

from .agenda cimport Agenda
from .elements cimport Element, Relation, NAME_TYPE, take_row, code_of
from .guard cimport Guard
from .instances cimport Concerns, Instance, Layout, Shared, Slot
from .matcher cimport Matcher, unlink
from .memory cimport WorkingMemory
from .nodes cimport Node
from .records cimport *
from .trees cimport Context
from .upkeep cimport Upkeep


@cython.final
cdef class Population:
    cdef readonly dict by_name, primitives
    cdef readonly list layouts, columns
    cdef readonly Relation relation
    cdef readonly object system
    cdef public object on_message, on_handler, on_generic, on_method
    cdef Context context
    cdef WorkingMemory memory
    cdef Matcher matcher
    cdef Agenda agenda
    cdef Guard guard
    cdef Upkeep upkeep
    cdef list queue, untold, made, unmade, slot_set
    cdef Index delays, leavers
    cdef Code next_index
    cdef bint is_lapsing

    cpdef Instance named(self, object name)
    cpdef Instance find(self, object value, object function)
    cpdef Layout layout_of(self, object value, object function)
    cdef Instance create(self, object name, str key, Layout layout)
    cpdef object write(self, Instance instance, Slot slot, object value)
    cpdef object store(self, Instance instance, Slot slot, object value)
    cpdef delete(self, Instance instance)
    cpdef hold(self)
    cpdef resume(self)
    cdef _refuse_if_busy(self, Layout layout)
    cdef list _sharers(self, Slot slot)
    cdef _touch(self, Instance instance)
    cdef _changed(self, Instance instance, Slot slot)
    cdef _retag(self, Element element, Code tag)
    cdef _drop(self, Instance instance)
    cdef _tell(self)
    cdef _record(self, Element version, bint added)
    cdef _settle(self)
    cdef _match(self, Instance instance)
    cdef _fill(self, Instance instance)
    cdef object _cell(self, Instance instance, Index column)
    cdef _reread(self, Instance instance, list columns, bint resizes)
    cdef _rematch(self, Instance instance)
    cdef _leave(self, Instance instance)


cdef int ARRIVES, CHANGES, LEAVES
cdef bint _is_among(Index column, list columns) noexcept
