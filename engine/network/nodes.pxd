cimport cython

from ..kernel cimport nodes as kernel
from ..kernel.elements cimport Relation
from ..kernel.records cimport is_collected, set_collected
from .patterns cimport StepPlan


@cython.final
cdef class Step(kernel.Step):
    cdef readonly StepPlan plan
    cdef readonly Step parent
    cdef readonly object key
    cdef object concerns
    cdef bint has_cuts

    cpdef list path(self)
    cdef Step copy(self)


@cython.final
cdef class AlphaMemory(kernel.Node):
    cdef readonly Step step
    cdef readonly Relation relation
    cdef object identity
    cdef tuple fields, last_splits, needs


cdef class Join
cdef class GroupInput


cdef class Inner(kernel.Node):
    cdef readonly Join parent
    cdef readonly Py_ssize_t level
    cdef tuple needs

    cdef place_below(self, Py_ssize_t number, Join parent, needs)


cdef class Join(Inner):
    cdef readonly object kind
    cdef readonly AlphaMemory alpha
    cdef readonly GroupInput group
    cdef readonly tuple checks, gate_checks
    cdef object identity
    cdef tuple places
    cdef bint holds_support


cdef class GroupInput(Inner):
    cdef readonly Join join


@cython.final
cdef class Terminal(kernel.Terminal):
    cdef readonly Join parent
    cdef tuple needs, places


@cython.locals(step=Step, copy=Step, above=Step)
cpdef list roots_towards(list memories)
@cython.locals(node=kernel.Node, terminal=Terminal, memory=AlphaMemory, step=Step)
cpdef list parts_of(list nodes)
cpdef set_tracked(list parts, bint is_tracked)
cpdef list inserted(list nodes, Py_ssize_t place, node)
cpdef tuple or_needs(tuple choices, needs)
cdef tuple _chain(Join join)
cdef bint _has_cuts(Join join) except -1
