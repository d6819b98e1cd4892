cimport cython

from .accumulators cimport Collect, Member, Result
from .elements cimport Element
from .guard cimport Guard
from .nodes cimport Node
from .records cimport *
from .trees cimport Frame, Tree


@cython.final
cdef class Tally:
    cdef Record token, entry
    cdef Node node
    cdef Collect state
    cdef Result result
    cdef list log, went
    cdef Index counted, size
    cdef Code version
    cdef bint is_stale, is_broken
    cdef Member culprit


@cython.final
cdef class Tallies:
    cdef Frame frame
    cdef Guard guard
    cdef Pool pool
    cdef dict by_age
    cdef list stale, doubts
    cdef bint has_work

    cdef reset(self, Pool pool)
    cdef open(self, Node node, Record token)
    cdef enrol(self, Node node, Record token)
    cdef lose(self, Record token)
    cdef _touch(self, Tally tally)
    cdef Tally next_stale(self)
    cdef Result recount(self, Tally tally)
    cdef Result _updated(self, Tally tally)
    cdef bint keeps_value(self, Tally tally, Result result) except -1
    cdef publish(self, Tally tally, Result result)
    cdef doubt(self, BaseException error, object node, Record token)
    cdef list failures(self)


cdef bint holds_result(Record token) noexcept
