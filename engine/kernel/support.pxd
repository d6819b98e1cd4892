cimport cython

from .elements cimport Element
from .records cimport *


@cython.final
cdef class Support:
    cdef Record token
    cdef bint refuses


@cython.final
cdef class Ledger:
    cdef Pool pool
    cdef Index depth
    cdef list firing, unsupported

    cdef Support begin(self, Record token)
    cdef int end(self, Support support) except -1
    cdef inline Support _innermost(self)
    cdef bint refuses(self) except -1
    cdef int asserted(self, Element element, bint is_new) except -1
    cdef link(self, Record token, Element element)
    cdef void _unlink(self, Record link) noexcept
    cdef void forget(self, Element element) noexcept
    cdef int withdraw(self, Record token, bint retracting) except -1
    cdef void lose(self, Record token, bint directly) noexcept
    cdef reset(self, Pool pool)
