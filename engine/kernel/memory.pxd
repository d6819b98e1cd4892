cimport cython

from .agenda cimport Agenda
from .elements cimport Element, Relation, new_element, same
from .guard cimport Guard
from .matcher cimport Matcher
from .records cimport *
from .support cimport Ledger
from .trees cimport Context
from .twins cimport Twins


@cython.final
cdef class Extent:
    cdef Borrowed first, last


@cython.final
cdef class Cursor:
    cdef Extent extent
    cdef Element at

    cdef Element advance(self)


@cython.final
cdef class WorkingMemory:
    cdef readonly Matcher matcher
    cdef readonly Code clock
    cdef public Code next_index
    cdef public bint duplication
    cdef public object population
    cdef list lapsed
    cdef bint is_scratch
    cdef Agenda agenda
    cdef Guard guard
    cdef Ledger ledger
    cdef list owned, extents, cursors, asserted, retracted
    cdef dict by_index
    cdef Twins twins
    cdef Code serial, epoch
    cdef Element replacement

    cpdef Element insert(self, Element element)
    cpdef remove(self, Element element)
    cpdef Element replace(self, Element old, tuple values)
    cdef Element change(self, Element old, Element new)
    cdef Element _admit(self, Element new, Element old)
    cdef _withdraw(self, Element element, Element new)
    cdef inline drop_unsupported(self, bint pauses)
    cdef own(self, Element element, Element old)
    cdef _disown(self, Element element)
    cdef list disown_all(self)
    cdef inline Extent extent(self, Relation relation)
    cdef Cursor open(self, Relation relation)
    cdef close(self, Cursor cursor)
    cpdef Element at(self, object index)
    cpdef Element current(self, Element element)
    cdef dict _indexed(self)


cdef _move(list[Cursor] cursors, Element old, Element new)
cdef list _changed_slots(Element old, Element new)
