cimport cython

from .agenda cimport Agenda
from .elements cimport Element, Relation, NAME_TYPE, traced_element, code_of, replace_value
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
    cpdef void hold(self) noexcept
    cpdef int resume(self) except -1
    cdef inline int _refuse_if_busy(self, Layout layout) except -1
    cdef list _sharers(self, Slot slot)
    cdef inline int _touch(self, Instance instance) except -1
    cdef inline int _changed(self, Instance instance, Slot slot) except -1
    cdef inline int _retag(self, Element element, Code tag) except -1
    cdef _drop(self, Instance instance)
    cdef _tell(self)
    cdef _record(self, Element version, bint added)
    cdef inline int _settle(self) except -1
    cdef int _match_queue(self) except -1
    cdef _share(self, Slot slot, object value)
    cdef inline int _match(self, Instance instance) except -1
    cdef _fill(self, Instance instance)
    cdef inline object _cell(self, Instance instance, Index column)
    cdef int _reread(self, Instance instance, list columns, bint resizes) except -1
    cdef _rematch(self, Instance instance)
    cdef _leave(self, Instance instance)


cdef int ARRIVES, CHANGES, LEAVES
