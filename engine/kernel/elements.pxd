cimport cython

from .records cimport *


cdef class Relation:
    cdef readonly str name
    cdef readonly object slots, multislots
    cdef readonly dict positions
    cdef readonly bint keyed
    cdef public Index number

    cdef bint same(self, Element a, Element b) except -1
    cpdef Element element(self, tuple values)
    cdef numbered(self, Element element)


@cython.final
cdef class Element:
    cdef readonly Relation relation
    cdef readonly tuple values
    cdef readonly object fact
    cdef readonly Code index, tag
    cdef Codes codes
    cdef list fits
    cdef Record entries, supports
    cdef Borrowed before, after, twin_before, twin_after
    cdef Code home
    cdef Hash hash
    cdef int place

    cdef set_values(self, tuple values)


@cython.final
@cython.freelist(32)
cdef class FactAddress:
    cdef readonly Element element


cdef object STRING_TYPE, WHOLE_FLOAT_TYPE

cdef Element new_element(Relation relation, tuple values)
cdef FactAddress address_of(Element element)
cdef Code code_of(object value) except? -1
cpdef bint same(object a, object b) except -1
cdef bint _is_clips_only(object value) noexcept
