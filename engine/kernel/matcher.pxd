cimport cython

from .accumulators cimport Result
from .agenda cimport Agenda
from .elements cimport Element, code_of, same, value_at, version_of
from .guard cimport Guard
from .memories cimport Memories
from .nodes cimport Node, Step, Terminal
from .records cimport *
from .support cimport Ledger
from .tallies cimport Tallies, Tally, holds_result
from .trees cimport Context, Field, Frame, Tree


@cython.final
cdef class Matcher(Memories):
    cdef readonly Agenda agenda
    cdef public Index limit
    cdef public object blame
    cdef Guard guard
    cdef Ledger ledger
    cdef Frame frame
    cdef Tallies tallies
    cdef list nodes, roots, cuts
    cdef Record arriving
    cdef Borrowed leaving
    cdef Index oldest_wanted
    cdef Code age
    cdef bint retracting

    cdef empty(self)
    cdef bint is_narrow(self, Element element) except -1
    cdef enter(self, Element element, Index oldest_wanted)
    cdef _walk(self, Step step)
    cdef Step _after(self, Step step)
    cdef Step _look_again(self, Step step, object value)
    cdef _try_widths(self, Step step)
    cdef _remember(self, Node memory)
    cdef inline _store(self, Node node, Record record)
    cdef from_right(self, Node join, Record entry)
    cdef inline _pass_on(self, Node join, Record parent, Record entry)
    cdef send(self, Node node, Record parent, Record entry)
    cdef inline int _tick(self) except -1
    cdef _breathe(self)
    cdef bint _find_blocker(self, Node node, Record token, Record candidate) except -1
    cdef inline _open(self, Node node, Record token)
    cdef _accumulate(self, Node node, Record token)
    cdef recount(self)
    cdef close(self, Record token)
    cdef leave(self, Element element)
    cdef discard(self, Record token, bint directly)
    cdef _release(self, Record blocker)
    cdef bint _is_doomed(self, Record token) noexcept
    cdef inline bint _joins(self, Node join, Record token, Record right) except -1
    cdef bint _are_equal(self, Borrowed a, Borrowed b) except -1
    cdef bint _passes(self, Tree test, object node, Record left, Record right) except -1
    cdef bint _passes_after_all(self, Tree test, object node, BaseException error) except -1


cdef Code _code(Field field, Record record) except? -1
cdef list facts_in(Record token)
cdef void _attach(Record token, Record parent, Record entry) noexcept
cdef void _detach(Record token) noexcept
cdef void _block(Record token, Record blocker) noexcept
cdef void _unblock(Record token) noexcept
cdef void append(MemoryTable table, Record record) noexcept
cdef int grow(MemoryTable table, Index number) except -1
cdef void unlink(MemoryTable table, Record record) noexcept
