cimport cython

from .calls cimport values_of
from .control cimport Loop, spliced
from .elements cimport Element, FactAddress, Relation, address_of, new_element, value_at
from .memory cimport Cursor, WorkingMemory
from .records cimport *
from .trees cimport FALSE_SYMBOL, Frame, Held, Tree


cdef class FactTree(Tree):
    cdef object operations, position
    cdef public bint is_wanted

    cdef object address(self, Element element)
    cdef object attempt(self, Frame frame)


@cython.final
cdef class Assert(FactTree):
    cdef Relation relation
    cdef Tree values


@cython.final
cdef class Retract(FactTree):
    cdef tuple facts


@cython.final
cdef class Change(FactTree):
    cdef Tree fact
    cdef tuple slots, sources, known
    cdef object name
    cdef bint keeps_original

    cdef tuple _changed(self, Relation relation, tuple old, tuple given)


@cython.final
cdef class SlotOf(FactTree):
    cdef Held fact
    cdef str slot
    cdef Index column


@cython.final
cdef class Query(Loop):
    cdef tuple members
    cdef Tree condition
    cdef Index slot
    cdef bint stops_at_first, gathers, finds

    cdef bint _search(self, Frame frame, tuple members, Index member, list found) except -1
    cdef bint _visit(self, Frame frame) except -1
    cdef bint _all_there(self, Frame frame, Index count) except -1


cdef object subject(Tree tree, Frame frame)
