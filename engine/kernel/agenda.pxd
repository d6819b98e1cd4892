from .chance cimport Random
from .elements cimport same
from .guard cimport Guard
from .journal cimport CAME, FIRED, WENT, Activation, Journal, activation_of
from .nodes cimport Terminal
from .records cimport *
from .strategies cimport LEX, MEA, Level, Strategy
from .trees cimport Context, Frame


cdef class Agenda:
    cdef readonly object events
    cdef readonly Random random
    cdef readonly list focus_stack
    cdef readonly Guard guard
    cdef public object current_module
    cdef public Journal journal
    cdef public bint salience_when_activated, salience_every_cycle
    cdef Strategy ranking
    cdef Frame frame
    cdef list nodes, levels, rule_levels, focused_queue, targets, activated, deactivated, focused, unfocused
    cdef dict queues, by_salience

    cdef Level _level(self, str module, object salience)
    cdef inline Borrowed _level_of(self, Terminal terminal, bint evaluates) except NULL
    cdef int _evaluate(self, Terminal terminal) except -1
    cdef int _note(self, Index event, Record token, Level level) except -1
    cdef inline int _place(self, Record token, Level level) except -1
    cdef bint reads_tags(self) noexcept
    cdef fix_order(self)
    cdef int _wake(self, Level level) except -1
    cdef inline int _take(self, Record token, Index event) except -1
    cdef Activation activation(self, Record token)
    cdef int activate(self, Record token, Terminal terminal) except -1
    cdef int deactivate(self, Record token) except -1
    cdef int take(self, Record token) except -1
    cdef int _deactivate_aloud(self, Record token) except -1
    cdef int _tell(self, list hearers, Activation activation) except -1
    cdef int put_back(self, Record token, Level level) except -1
    cdef inline Record _best(self, Borrowed queue) noexcept
    cdef Record next_token(self) except <Record>-1
    cdef Record token_of(self, Activation activation) except? NULL
    cdef list _sorted_levels(self, str module)
    cdef refresh_all(self)
    cdef forget(self)
    cdef int _focus_changed(self) except -1
    cdef inline list _queue(self, str module)
    cdef int push_focus(self, str module) except -1
    cdef object drop_focus(self, str module)


cdef bint _is_lower(object a, object b) except -1
