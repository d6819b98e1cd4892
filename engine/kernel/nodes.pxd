cimport cython

from .records cimport *
from .trees cimport Field, Tree


cdef class Step:
    cdef public Tree shape, test
    cdef public Field lookup, split
    cdef public Index singles_after, newest
    cdef public bint takes_the_rest, shortest_first
    cdef readonly list children, memories, columns
    cdef readonly dict by_value

    cdef set_up(self, list children, list memories, list columns)


cdef class Node:
    cdef readonly Index number
    cdef readonly list successors
    cdef readonly tuple key
    cdef Columns columns, pairs
    cdef public Tree test, gate, concerns, operand
    cdef public Index right
    cdef public bint is_first, is_negative, needs_blocker, is_group, has_cuts
    cdef public Node group_join, source
    cdef public object accumulator
    cdef readonly bint is_terminal

    cdef set_up(self, Index number)
    cpdef hash_on(self, tuple key)
    cpdef compare_columns(self, list pairs)


cdef class Terminal(Node):
    cdef readonly object rule
    cdef str module
    cdef readonly Index size, specificity, logical
    cdef readonly bint auto_focus
    cdef public dict variables
    cdef public tuple bindings
    cdef public Tree action, salience
    cdef public Index room

    cdef end_rule(self, object rule, Index size, Index specificity, Index logical)


cdef list _nearest_first(object fields)
