cimport cython

from ..kernel.elements cimport Relation
from ..model.rules cimport AllOf, Literal, Negated, Pattern, Satisfies, Slot, Term, Variable
from .checks cimport Check, Equals, Holds, Inverse, Length, Place, Same, Several


@cython.final
cdef class Split:
    cdef readonly Place place
    cdef readonly Py_ssize_t singles_after


@cython.final
cdef class StepPlan:
    cdef readonly object slot
    cdef readonly Py_ssize_t position
    cdef readonly tuple checks
    cdef readonly Split split
    cdef readonly object label
    cdef readonly Place lookup
    cdef readonly bint ends_slot
    cdef readonly object literal


@cython.final
cdef class PatternPlan:
    cdef Pattern pattern
    cdef Place fact
    cdef Relation relation
    cdef dict scope
    cdef list steps
    cdef tuple key, key_fields, checks, last_splits, optional
    cdef Py_ssize_t specificity, _splits
    cdef bint _has_instances

    @cython.locals(slot=Slot, last=StepPlan)
    cdef _read(self)
    @cython.locals(place=Place)
    cdef needs(self, bint as_own)
    @cython.locals(term=Term, step=StepPlan, multis=Py_ssize_t, later_multis=Py_ssize_t, singles=Py_ssize_t)
    cdef _read_multislot(self, Slot slot, Place whole)
    cdef _next_split(self)
    cdef _read_term(self, Term term, Place place, StepPlan step)
    @cython.locals(earlier=Place)
    cdef _read_variable(self, Variable variable, Place place, list own)
    cdef _read_constraints(self, tuple constraints, Place place, list own)
    @cython.locals(is_own=bint)
    cdef bint _survey(self, constraint) except -1
    @cython.locals(place=Place)
    cdef bint _are_own(self, names) except -1
    @cython.locals(other=Place)
    cdef Check _check(self, constraint, Place place, bint as_own)


@cython.locals(place=Place)
cpdef Holds holds(predicate, dict scope, Place this, bint as_own)
cdef _key(Slot slot)
