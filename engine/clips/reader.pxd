cimport cython

from ..model.errors cimport Position


@cython.final
cdef class Name:
    cdef readonly object text
    cdef readonly bint multi, is_global


@cython.final
cdef class Document:
    cdef readonly str text
    cdef readonly object file
    cdef dict _atoms
    cdef Py_ssize_t _start, _end, _number
    cdef str _line

    cdef atom(self, str token)
    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, number=Py_ssize_t)
    cpdef Position position(self, Py_ssize_t offset)


@cython.final
cdef class Form(list):
    cdef public Document document
    cdef public Py_ssize_t start, end

    cdef Form place_at(self, Document document, Py_ssize_t start, Py_ssize_t end)
    cpdef symbol(self, Py_ssize_t index, what)
    cpdef Form form(self, Py_ssize_t index, what)
    cpdef must_end(self, Py_ssize_t index)


@cython.locals(sign=Py_UCS4)
cdef Py_ssize_t _next_token(str text, Py_ssize_t offset, Py_ssize_t end) except -2
cdef bint _is_blank(Py_UCS4 sign) noexcept
@cython.locals(sign=Py_UCS4, offset=Py_ssize_t)
cdef Py_ssize_t _token_end(str text, Py_ssize_t start, Py_ssize_t end) except -2
cdef bint _starts_name(Py_UCS4 sign) noexcept
cdef _atom(str token)
@cython.locals(sign=Py_UCS4, after=Py_ssize_t, form=Form, inner=Form)
cpdef Form read_part(Document document, Py_ssize_t start, Py_ssize_t end, bint skim=*, bint of_facts=*)
cdef bint _opens_deffacts(str text, Py_ssize_t start, Py_ssize_t end) except -1
