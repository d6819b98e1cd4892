cimport cython

from .calls cimport values_of
from .control cimport Loop, spliced
from .elements cimport Element, FactAddress, Relation, address_of, new_element
from .memory cimport Cursor, WorkingMemory
from .records cimport *
from .trees cimport FALSE_SYMBOL, Frame, Tree


cdef class FactTree(Tree):
    cdef object operations, position

    cdef Element find(self, Frame frame, object fact, str function, Index argument)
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
    cdef tuple slots, sources
    cdef object name
    cdef bint keeps_original


@cython.final
cdef class SlotOf(FactTree):
    cdef Tree fact
    cdef object slot


@cython.final
cdef class Query(Loop):
    cdef tuple members
    cdef Tree condition
    cdef Index slot
    cdef bint stops_at_first, gathers, finds

    cdef bint _search(self, Frame frame, tuple members, Index member, list found) except -1
    cdef bint _visit(self, Frame frame) except -1
    cdef bint _all_there(self, Frame frame, Index count) except -1
