cimport cython

from .elements cimport Element, Relation, traced_element, set_values
from .records cimport *
from .trees cimport Frame, Test


@cython.final
cdef class Shared:
    cdef public object value
    cdef Index count
    cdef public list layouts


@cython.final
cdef class Slot:
    cdef readonly object definition, owner
    cdef readonly str name, message
    cdef readonly Index position
    cdef readonly bint multi
    cdef readonly Shared shared
    cdef bint is_reactive, is_writable, is_initable
    cdef public object default, make_default
    cdef list columns

    cpdef object default_value(self)
    cdef object in_column(self, object column, object value)
    cdef object fitted(self, object value, Instance instance)


@cython.final
cdef class Layout(Relation):
    cdef readonly object definition
    cdef readonly tuple parts
    cdef readonly dict by_name, chains
    cdef readonly frozenset ancestors
    cdef readonly bint is_reactive, is_abstract
    cdef public tuple family
    cdef public bint is_removed
    cdef readonly Index count
    cdef list members, sources
    cdef Index first, readers
    cdef tuple blank, sharing

    cdef enrol(self, Instance instance)
    cdef strike(self, Instance instance)
    cdef inline Slot find(self, object name)
    cpdef Slot slot(self, object name)


@cython.final
cdef class Instance:
    cdef readonly object name
    cdef readonly Layout layout
    cdef readonly bint is_deleted, is_initialising
    cdef readonly Element element
    cdef Element version
    cdef str key
    cdef list values, changed, matching, given
    cdef Code index, tag, recency
    cdef Index place
    cdef int pending
    cdef bint is_told, is_untold, has_defaults, is_successor

    cpdef object read(self, Slot slot)
    cpdef Element shown(self)
    cdef bint _is_outdated(self) except -1


cdef class Objects(Relation):
    cdef Element version(self, Element element)


@cython.final
cdef class Concerns(Test):
    cdef list by_class

    cdef inline bint admits(self, Instance instance) except -1


cdef tuple row(Instance instance, tuple values, list columns)
