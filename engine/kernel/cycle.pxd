cimport cython

from .agenda cimport Agenda
from .elements cimport Element
from .guard cimport Guard
from .journal cimport Activation
from .matcher cimport Matcher
from .nodes cimport Terminal
from .records cimport *
from .strategies cimport Level
from .support cimport Ledger, Support
from .trees cimport Context, Field, Frame


@cython.final
cdef class Cycle:
    cdef public bint running, halted
    cdef Context context
    cdef Frame frame
    cdef Agenda agenda
    cdef Guard guard
    cdef Ledger ledger
    cdef list latest, fired, finished
    cdef Index oldest
    cdef readonly Index depth

    cdef int _fire(self, Record token, Frame frame, Code count) except -1
    cdef _fail(self, Record token, Terminal terminal, Frame frame, Index level, bint is_intact)
    cdef inline Record _hold(self, Record token, Terminal terminal, Frame frame) except <Record>-1
    cdef int _bind(self, Terminal terminal, Frame frame) except -1


cdef Index REMEMBERED, MOST_RUNS
