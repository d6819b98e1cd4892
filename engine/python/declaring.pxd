cimport cython

from ..kernel.cycle cimport Cycle
from ..kernel.elements cimport Element, Relation, blank_element, code_of, put_value, same, seal, set_values
from ..kernel.matcher cimport Matcher
from ..kernel.memory cimport WorkingMemory
from ..kernel.nodes cimport Step
from ..kernel.records cimport *


@cython.final
cdef class Key:
    cdef object name, column_name
    cdef Code code
    cdef frozenset sure_types
    cdef bint is_special, is_mandatory, takes_plain
    cdef Index column


cdef class KeyedRelation(Relation):
    cdef readonly object fact_class
    cdef dict keys, paths
    cdef list latest, mandatory, completed
    cdef frozenset defaulted
    cdef bint validates_fields

    cdef Element examine(self, object fact, list columns)
    cdef Key _key(self, object name, Index place)
    cdef Element _finish(self, Element element, object fact, list columns, Hash hashed)
    cdef object _column(self, object fact, object name, Index position)
    cdef object _absent(self, object fact, object key)


@cython.final
cdef class Declarer:
    cdef object runtime
    cdef WorkingMemory memory
    cdef Cycle cycle
    cdef dict relations
    cdef public Relation starter

    cpdef object declare(self, object fact)
    cpdef remove(self, Element element)
    cpdef check(self, object fact)
    cpdef Element element(self, object fact)
    cdef inline Element _element(self, KeyedRelation relation, object fact)
    cdef Borrowed _matched(self, object fact) noexcept
    cdef Relation _relation(self, object fact)
    cdef object changed(self, Element element, dict modifiers)


cdef object ABSENT, FACT_ID, NEW_DICT, ATTRIBUTES_OF
cdef frozenset PLAIN
cdef list NO_COLUMNS

cdef dict contents(object fact)
cdef bint is_plain(object value) noexcept
cdef bint _are_frozen(tuple fields, dict slots) except -1
cdef bint _are_plain(Borrowed values) noexcept
cdef bint _is_hashable(object value) except -1
cdef object changed_copy(object fact, dict modifiers)
