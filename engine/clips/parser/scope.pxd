cimport cython

from ...model.expressions cimport Variable
from ..domains cimport Domain
from ..namespace cimport Namespace
from ..reader cimport Form, Name


@cython.final
cdef class Binding:
    cdef readonly object types, template, loop
    cdef readonly Domain domain
    cdef readonly object slot_of


@cython.final
cdef class Scope:
    cdef readonly Namespace namespace
    cdef readonly set hidden, uses
    cdef public dict variables
    cdef public object defining, home, statement
    cdef public bint top_level, may_return, may_break
    cdef Py_ssize_t depth
    cdef dict _templates

    cpdef admit_binds(self, Form form, Py_ssize_t start, Py_ssize_t end=*)
    cdef bint deeper(self) noexcept
    @cython.locals(name=Name)
    cpdef Variable variable(self, Form form, Py_ssize_t index)
    cpdef function(self, Form form, keywords)
    cpdef Binding binding(self, item)
    cpdef template(self, Form form)
    cdef _use(self, construct)


cpdef function_named(Namespace namespace, name)
cpdef list bind_targets(Form form, Py_ssize_t start=*, Py_ssize_t end=*)
cdef _push_forms(list pending, Form form, Py_ssize_t start, Py_ssize_t end)
