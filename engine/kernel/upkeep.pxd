cimport cython

from .agenda cimport Agenda
from .elements cimport Element, set_values
from .journal cimport CAME, WENT
from .matcher cimport Matcher, facts_in, unlink
from .memories cimport Handle
from .memory cimport Cursor, WorkingMemory
from .nodes cimport Node, Terminal
from .records cimport *
from .strategies cimport Level


@cython.final
cdef class Upkeep:
    cdef WorkingMemory memory
    cdef Matcher matcher
    cdef Agenda agenda
    cdef tuple salvage

    cdef refill(self, Element element, tuple values)
    cdef list _by_age(self, Node node)
    cdef list _by_tag(self, Node memory)
    cdef tuple _identity(self, Record token)
    cdef tuple _salvage(self)
    cdef _restore(self, dict activations, dict supports)
    cdef _note_all(self, Index event)
