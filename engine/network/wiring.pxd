cimport cython

from ..kernel.elements cimport Relation
from ..kernel.trees cimport Constant, Field, Held, Tree
from .checks cimport Equals, Holds, Inverse, Length, Place, Same, Several
from .joins cimport JoinPlan
from .nodes cimport AlphaMemory, GroupInput, Join, Step, Terminal
from .patterns cimport PatternPlan, Split


@cython.final
cdef class Wiring:
    cdef object _runtime, _root
    cdef Py_ssize_t _size
    cdef bint _is_right

    @cython.locals(place=Place)
    cdef step(self, Step step, Place fact)
    @cython.locals(split=Split)
    cdef alpha_memory(self, AlphaMemory memory)
    @cython.locals(step=Step)
    cdef concerns(self, AlphaMemory memory, PatternPlan plan)
    cdef node(self, node)
    cdef _last_test(self, Terminal terminal)
    cdef _group_input(self, GroupInput group)
    cdef _join(self, Join join)
    cdef tuple _column_pair(self, check)
    cdef accumulator(self, Join join, JoinPlan plan)
    @cython.locals(place=Place, field=Field)
    cdef terminal(self, Terminal terminal, dict scope)
    cdef tuple _read_all(self, tuple fields)
    @cython.locals(up=Py_ssize_t, is_right=bint)
    cdef Field _read(self, Place place)
    cdef Field _reader(self, Place place, bint is_right, Py_ssize_t up)
    cdef _column(self, Relation relation, key)
    cdef list _has_left(self, tuple choices, Join parent)
    cdef list _has(self, choices)
    cdef _has_all(self, list fields)
    cdef list _trees(self, checks)
    cdef _tree(self, check, bint wanted)
    cdef _holds(self, Holds check)
    cdef _length(self, Length check)


cdef _all(list tests)
cdef tuple _key_first(Join join)
cdef bint _is_in_key(Same check, list key) except -1
@cython.locals(need=Place)
cdef list _right_needs(Join join, AlphaMemory alpha)
