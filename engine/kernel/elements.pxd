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
    cdef Element version(self, Element element)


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
    cdef Hash hash, twin_place
    cdef int place
    cdef Code[4] few_codes

    cdef set_values(self, tuple values)


@cython.final
cdef class FactAddress:
    cdef readonly Element element


cdef object STRING_TYPE, NAME_TYPE, WHOLE_FLOAT_TYPE

cdef Element new_element(Relation relation, tuple values)
cdef Element version_of(Borrowed fact)
cdef FactAddress address_of(Element element)
cdef Code code_of(object value) except? -1
cdef Code _code_if_any(object value) except? -1
cpdef bint same(object a, object b) except -1
cdef bint untrack_if_acyclic(object value, Index depth) noexcept
cdef bint _is_clips_only(object value) noexcept


cdef inline Borrowed value_at(Borrowed fact, Index position) noexcept:
    return item_at(<Borrowed>(<Element>fact).values, position)

cdef inline Codes codes_for(Element element, Index count) except NULL:
    return &element.few_codes[0] if count <= 4 else new_codes(count)

cdef inline void free_codes(Element element) noexcept:
    if element.codes != element.few_codes:
        release(element.codes)
