cimport cython

from .records cimport *

# Elements are made in the middle of changes, where the collector must not start, since it runs finalisers. They
# begin untracked, and reuse each other's memory, which is safe because the class is final: all have one size.
cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
      #define MOST_SPARES 0
    #else
      #define MOST_SPARES 32
    #endif
    static PyObject *spares[MOST_SPARES + 1];
    static int spare_count;

    static CYTHON_INLINE PyObject *take_spare(PyTypeObject *kind, Py_ssize_t items) {
        PyObject *made;
        if (spare_count) {
            made = PyObject_Init(spares[--spare_count], kind);
        } else {
            int was_enabled = PyGC_Disable();
            made = PyObject_GC_New(PyObject, kind);
            if (was_enabled) PyGC_Enable();
        }
        if (made) memset(made + 1, 0, kind->tp_basicsize - sizeof(PyObject));
        return made;
    }

    static CYTHON_INLINE void keep_spare(void *freed) {
        if (spare_count < MOST_SPARES) spares[spare_count++] = freed; else PyObject_GC_Del(freed);
    }

    #define RECYCLE(kind) (((PyTypeObject *) (kind))->tp_alloc = take_spare, \
                           ((PyTypeObject *) (kind))->tp_free = keep_spare)
    """
    void recycle "RECYCLE"(object kind)


cdef class Relation:
    cdef readonly str name
    cdef readonly object slots, multislots
    cdef readonly dict positions
    cdef bytes are_multi
    cdef readonly bint keyed
    cdef bint comes_apart
    cdef public Index number

    cdef bint same(self, Element a, Element b) except -1
    cdef Element made(self, tuple values)
    cdef numbered(self, Element element)
    cdef Element version(self, Element element)
    cdef int take_apart(self, Element element, list parts) except -1
    cdef bint has_more(self, Element element) except -1
    cdef put_together(self, Element element, list parts)


# An element's codes are followed by the pointers to its values, in `few_codes` if both fit there.
cdef enum:
    FEW = 10


@cython.final
cdef class Element:
    cdef readonly Relation relation
    cdef readonly object fact
    cdef readonly Code index, tag
    cdef tuple row
    cdef list fits
    cdef Record entries, supports
    cdef Borrowed before, after, twin_before, twin_after, keepsake
    cdef Code home
    cdef Hash hash, twin_place
    cdef int place, size
    cdef Codes codes
    cdef Borrowings items
    cdef Code[FEW] few_codes


@cython.final
cdef class Keepsake:
    cdef Borrowed element
    cdef Code index, tag, page
    cdef Borrowed[1] original


@cython.final
cdef class FactAddress:
    cdef readonly Element element


cdef object STRING_TYPE, NAME_TYPE, WHOLE_FLOAT_TYPE

cdef Code OWN_HASH

cdef int _bequeath(Keepsake keepsake, Borrowed fact) except -1
cdef Element new_element(Relation relation, tuple values)
cdef Element blank_element(Relation relation, Index size)
cdef int put_value(Element element, Index position, object value) except -1
cdef int seal(Element element) except -1
cdef int set_values(Element element, tuple values) except -1
cdef Element traced_element(Relation relation, Code index, tuple values)
cdef void _take_row(Element element, tuple values) noexcept
cdef void _let_go(Element element) noexcept
cdef tuple values_in(Element element)
cdef bint is_twin(Element a, Element b) except -1
cdef Element version_of(Borrowed fact)
cdef FactAddress address_of(Element element)
cdef bint _is_plain(object value) noexcept
cdef Code code_of(object value) except? -1
cdef bint is_own_hash(Code integer) noexcept
cdef Code _code_if_any(object value) except? -1
cpdef bint same(object a, object b) except -1
cdef bint untrack_if_acyclic(object value, bint looks_inside) noexcept
cdef bint _is_clips_only(object value) noexcept


cdef inline Borrowed boxed(Borrowed fact, Index position) except NULL:
    cdef object integer = (<Element>fact).codes[position] >> 1
    keep_at((<Element>fact).items, position, <Borrowed>integer)
    return <Borrowed>integer

cdef inline Borrowed value_at(Borrowed fact, Index position) except NULL:
    cdef Borrowed value = (<Element>fact).items[position]
    return value if value else boxed(fact, position)

cdef inline void copy_value(Element element, Index position, Borrowed source, Index column) noexcept:
    element.codes[position] = (<Element>source).codes[column]
    keep_at(element.items, position, (<Element>source).items[column])

cdef inline void replace_value(Element element, Index position, Borrowed value) noexcept:
    hold(element.items, position, value)

cdef inline void put_integer(Element element, Index position, Code integer) noexcept:
    element.codes[position] = 2 * integer + 1

cdef inline Codes codes_for(Element element, Index count) except NULL:
    return &element.few_codes[0] if count <= FEW else <Codes>allocated(PyMem_Calloc(count, sizeof(Code)))

cdef inline int make_room(Element element, Index count) except -1:
    element.codes = codes_for(element, 2 * count)
    element.items = <Borrowings>(element.codes + count)
    return 0

cdef inline bint holds_its_values(Element element) noexcept:
    return element.codes and element.items == <Borrowings>(element.codes + element.size)

cdef inline void free_codes(Element element) noexcept:
    if element.codes != element.few_codes:
        release(element.codes)
