cimport cython

from .agenda cimport Agenda
from .elements cimport Element, Relation, is_twin, new_element, same, values_in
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
    cdef Element supersede(self, Element old, Element new)
    cdef Element change(self, Element old, Element new)
    cdef inline Element _admit(self, Element new, Element old)
    cdef Element _refuse(self, Borrowed found, Element old, bint is_supported)
    cdef inline bint _is_unsettled(self) noexcept
    cdef inline int _withdraw(self, Element element, Element new) except -1
    cdef int drop_unsupported(self, bint pauses) except -1
    cdef inline int own(self, Element element, Element old) except -1
    cdef inline int _disown(self, Element element) except -1
    cdef list disown_all(self)
    cdef inline Borrowed extent(self, Relation relation) except NULL
    cdef int _add_extent(self) except -1
    cdef Cursor open(self, Relation relation)
    cdef close(self, Cursor cursor)
    cpdef Element at(self, object index)
    cpdef Element current(self, Element element)
    cdef dict _indexed(self)


cdef _move(list[Cursor] cursors, Element old, Element new)
cdef list _changed_slots(Element old, Element new)
