cimport cython

from ..kernel.elements cimport Element, Relation, blank_element, code_of, put_value, same, seal
from ..kernel.matcher cimport Matcher
from ..kernel.memory cimport WorkingMemory
from ..kernel.nodes cimport Step
from ..kernel.records cimport *


cdef class KeyedRelation(Relation):
    cdef readonly object fact_class
    cdef dict sure_types, paths
    cdef list mandatory, completed
    cdef frozenset defaulted

    cdef Hash examine(self, object fact) except? 0
    cdef Element _element(self, object fact, list columns, Hash hashed)
    cdef object _absent(self, object fact, object key)


@cython.final
cdef class Declarer:
    cdef object runtime
    cdef WorkingMemory memory
    cdef dict relations
    cdef public Relation starter

    cpdef object declare(self, object fact)
    cpdef remove(self, Element element)
    cpdef check(self, object fact)
    cpdef Element element(self, object fact)
    cdef inline Element _element(self, KeyedRelation relation, object fact)
    cdef Relation _relation(self, object fact)
    cdef object changed(self, Element element, dict modifiers)


cdef object ABSENT, FACT_ID, NEW_DICT
cdef frozenset PLAIN
cdef list NO_COLUMNS

cdef dict contents(object fact)
cdef bint is_plain(object value) noexcept
