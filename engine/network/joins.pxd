cimport cython

from ..kernel.elements cimport Relation
from ..model.rules cimport Accumulate, Pattern, Test
from .checks cimport Check, Inverse, Place, Same, Several
from .expansion cimport Accumulated, Quantified
from .patterns cimport PatternPlan


@cython.final
cdef class JoinPlan:
    cdef object kind
    cdef Py_ssize_t specificity
    cdef PatternPlan pattern
    cdef tuple inner, checks, gate_checks, key
    cdef Accumulate accumulate
    cdef Check operand

    @cython.locals(plan=JoinPlan)
    cdef hold(self, tuple inner)
    @cython.locals(plan=JoinPlan)
    cdef list inner_places(self)
    @cython.locals(place=Place, group=JoinPlan)
    cdef set_key(self, Py_ssize_t level)
    cdef add_test(self, Check check)


@cython.final
cdef class Planner:
    cdef object _relation
    cdef dict _facts

    @cython.locals(last=JoinPlan)
    cdef tuple plan(self, tuple row, Py_ssize_t level, dict scope)
    cdef Place _fact(self, Py_ssize_t level, Relation relation)
    cdef JoinPlan _pattern(self, Pattern pattern, Py_ssize_t level, dict scope)
    @cython.locals(plan=JoinPlan)
    cdef JoinPlan _quantified(self, Quantified item, Py_ssize_t level, dict scope)
    cdef JoinPlan _accumulator(self, Accumulated item, Py_ssize_t level, dict scope)


cdef Check _test(item, dict scope)
