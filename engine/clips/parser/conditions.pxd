cimport cython

from ...model.rules cimport AnyOf, Literal, Negated, Pattern, Satisfies, Slot, Term, Variable
from ..domains cimport Domain
from ..reader cimport Form, Name
from .expressions cimport ExpressionParser
from .scope cimport Binding, Scope


@cython.final
cdef class ConditionParser:
    cdef readonly Scope scope
    cdef ExpressionParser expressions
    cdef bint negated, logical_allowed, in_logical

    cpdef tuple conditions(self, Form form, Py_ssize_t start, Py_ssize_t end)
    cdef _at(self, Form form, Py_ssize_t index)
    cdef _bound_pattern(self, Form form, Py_ssize_t index, Name name)
    cpdef _condition(self, Form form)
    cdef tuple _members(self, Form form)
    cdef _logical(self, Form form)
    cdef _negation(self, Form form)
    cdef _alternatives(self, Form form)
    cdef _pattern(self, Form form, address)
    cdef bint _is_object(self, Form form) except -1
    cpdef tuple terms(self, Form form, slot, bint holds_one)
    cdef check(self, Form form, Py_ssize_t index, Binding compared)


@cython.final
cdef class _FieldParser:
    cdef ConditionParser parser
    cdef Scope scope
    cdef Form form
    cdef list items
    cdef object slot
    cdef Py_ssize_t index
    cdef bint multi, led_by_call
    cdef Domain domain

    cdef tuple terms(self)
    @cython.locals(term=Term)
    cdef Term _term_led_by(self, Name name)
    @cython.locals(binding=Binding)
    cdef Domain _narrow_variable(self, Name name, Domain domain, tuple constraints, Py_ssize_t index)
    cdef Domain _narrowed(self, Domain domain, tuple constraints, Py_ssize_t index)
    cdef Domain _domain_of(self, constraint)
    cdef tuple _disjunction(self)
    @cython.locals(negated=bint)
    cdef tuple _conjunction(self)
    cdef _single(self, bint negated)
    cdef _check_variable(self, Name name)


cdef Py_ssize_t _width(Form form, Py_ssize_t index) except -1
