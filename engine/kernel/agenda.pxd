from .chance cimport Random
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
    cdef list nodes, levels, rule_levels, focused_queue, activated, deactivated, focused, unfocused
    cdef dict queues, by_salience

    cdef Level _level(self, str module, object salience)
    cdef Level _level_of(self, Terminal terminal, bint evaluates)
    cdef _place(self, Record token, Level level)
    cdef bint reads_tags(self) noexcept
    cdef fix_order(self)
    cdef _wake(self, Level level)
    cdef Level _take(self, Record token, Index event)
    cdef Activation activation(self, Record token)
    cdef activate(self, Record token, Terminal terminal)
    cdef deactivate(self, Record token)
    cdef Level take(self, Record token)
    cdef put_back(self, Record token, Level level)
    cdef Record _best(self, list queue) noexcept
    cdef Record next_token(self) except? NULL
    cdef Record token_of(self, Activation activation) except? NULL
    cdef list _sorted_levels(self, str module)
    cdef forget(self)
    cdef _focus_changed(self)
    cpdef focus(self, str module)
    cpdef object pop_focus(self, str module=*)
