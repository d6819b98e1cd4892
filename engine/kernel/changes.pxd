cimport cython

from .control cimport SetQuery, spliced, values_of
from .elements cimport (
    Element,
    FactAddress,
    Relation,
    address_of,
    blank_element,
    copy_value,
    new_element,
    put_value,
    seal,
    value_at,
    values_in,
)
from .memory cimport Cursor, WorkingMemory
from .records cimport *
from .trees cimport FALSE_SYMBOL, Frame, Held, Tree


cdef class FactTree(Tree):
    cdef object operations, position
    cdef public bint is_wanted

    cdef inline Borrowed memory(self, Frame frame) except NULL
    cdef object address(self, Element element)
    cdef object delegate(self, str operation, tuple arguments)
    cdef inline int fill(self, Frame frame, Element element, Index position, Borrowed source) except -1
    cdef int _fit(self, Element element, Index position) except -1
    cdef inline int finish(self, Frame frame, Element element) except -1


@cython.final
cdef class Assert(FactTree):
    cdef Relation relation
    cdef tuple sources
    cdef bint splices

    cdef inline Element _made(self, Frame frame)


@cython.final
cdef class Retract(FactTree):
    cdef tuple facts


@cython.final
cdef class Change(FactTree):
    cdef Tree fact
    cdef tuple slots, sources, known
    cdef object name
    cdef bint keeps_original

    cdef tuple _positions(self, Relation relation)


@cython.final
cdef class SlotOf(FactTree):
    cdef Held fact
    cdef str slot
    cdef Index column


@cython.final
cdef class Query(SetQuery):
    pass


cdef object subject(Borrowed tree, Frame frame)
cdef bint _is_field(Element element, Index position) noexcept
