cimport cython

from .accumulators cimport Result
from .agenda cimport Agenda
from .elements cimport Element, Relation, code_of, same, value_at, version_of
from .guard cimport Guard
from .memories cimport Memories
from .nodes cimport Node, Step, Terminal
from .records cimport *
from .support cimport Ledger
from .tallies cimport Tallies, Tally, holds_result
from .trees cimport Context, Field, Frame, Tree, verdict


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
    cdef dict waiting
    cdef Record arriving
    cdef Borrowed leaving
    cdef Index oldest_wanted, depth
    cdef Code age
    cdef bint retracting

    cdef empty(self)
    cdef inline Borrowed root(self, Relation relation) noexcept
    cdef bint is_narrow(self, Element element) noexcept
    cdef int enter(self, Element element, Index oldest_wanted) except -1
    cdef int _walk(self, Borrowed step) except -1
    cdef inline Borrowed _take(self, Step step) except <Borrowed>-1
    cdef inline bint _fits(self, Borrowed test, object node) except -1
    cdef inline Borrowed _after(self, Step step) except <Borrowed>-1
    cdef Borrowed _look_up(self, Step step) except <Borrowed>-1
    cdef object _look_warily(self, Step step, object value)
    cdef int _try_widths(self, Step step) except -1
    cdef inline int _remember(self, Node memory) except -1
    cdef Borrowed _waiting_joins(self, Node memory) except NULL
    cdef int _enlist(self, Node join) except -1
    cdef Borrowed _kept_cuts(self, Element element) except NULL
    cdef inline int _store(self, Node node, Record record) except -1
    cdef inline int _spread_if_crowded(self, Node node, Hash patience) except -1
    cdef int from_right(self, Node join, Record entry) except -1
    cdef inline int _meet(self, Node join, Record token, Record entry) except -1
    cdef inline int _pass_on(self, Node join, Record parent, Record entry) except -1
    cdef int send(self, Borrowed node, Record parent, Record entry) except -1
    cdef inline Record _extend(self, Node node, Record parent, Record entry) except NULL
    cdef inline int _activate(self, Terminal terminal, Record token) except -1
    cdef inline bint _is_open(self, Node node, Record token) except -1
    cdef inline Record _join(self, Node node, Record token) except <Record>-1
    cdef int _enter_group(self, Node node, Record token) except -1
    cdef inline Record _oldest_right(self, Node node, Record token) noexcept
    cdef int _breathe(self) except -1
    cdef inline bint _find_blocker(self, Node node, Record token, Record candidate) except -1
    cdef inline int _open(self, Node node, Record token) except -1
    cdef int _accumulate(self, Node node, Record token) except -1
    cdef recount(self)
    cdef int close(self, Record token) except -1
    cdef int leave(self, Element element) except -1
    cdef int discard(self, Record token, bint directly) except -1
    cdef inline int _drop(self, Record token, bint directly) except -1
    cdef int _free_dependants(self, Record token) except -1
    cdef int _release(self, Record blocker) except -1
    cdef inline bint _is_doomed(self, Record token) noexcept
    cdef inline bint _joins(self, Node join, Record token, Record right) except -1
    cdef bint _are_equal(self, Borrowed a, Borrowed b) except -1
    cdef inline bint _passes(self, Borrowed test, object node, Record left, Record right) except -1
    cdef bint _passes_after_all(self, Borrowed test, object node) except -1


cdef Index FEW_JOINS

cdef Record _up(Record record, Index cells) noexcept
cdef Code _code(Node node, Index position, Record record) except? -1
cdef list facts_in(Record token)
cdef void _attach(Record token, Record parent, Record entry) noexcept
cdef void _detach(Record token) noexcept
cdef void _block(Record token, Record blocker) noexcept
cdef void _unblock(Record token) noexcept
cdef Record _bucket(OneMemory memory, Hash hashed) noexcept
cdef void _append(OneMemory memory, Record record, Hash bucket) noexcept
cdef int _spread(OneMemory memory) except -1
cdef void unlink(MemoryTable table, Record record) noexcept
