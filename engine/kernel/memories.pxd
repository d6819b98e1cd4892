cimport cython

from .records cimport *


cdef class Memories:
    cdef Pool pool
    cdef MemoryTable table
    cdef Index size

    cdef make_room(self, Index size)
    cdef forget(self)
    cdef void _free(self) noexcept
    cdef list records(self, Index number)


@cython.final
cdef class Handle:
    cdef Record record
