cimport cython

from ..kernel.elements cimport Relation
from ..kernel.nodes cimport Node
from .checks cimport Place
from .joins cimport JoinPlan, Planner
from .nodes cimport AlphaMemory, GroupInput, Join, Step, Terminal
from .patterns cimport PatternPlan, StepPlan
from .wiring cimport Wiring


@cython.final
cdef class Addition:
    cdef readonly object rule
    cdef readonly Py_ssize_t start, end
    cdef readonly bint opens_negatively
    cdef readonly list terminals
    cdef readonly tuple topmost, unshared


@cython.final
cdef class Network:
    cdef readonly list nodes, roots, first_joins
    cdef readonly dict terminals, joins
    cdef dict _facts
    cdef list _untracked
    cdef object _track_again, __weakref__

    cdef _untrack(self, list parts, list untracked)
    cdef _track(self)
    cpdef Step root(self, Relation relation)
    @cython.locals(parent=Join)
    cpdef list remove(self, node)
    cdef list _remove_inputs(self, Join join)


@cython.final
cdef class _Builder:
    cdef Network network
    cdef Wiring wiring
    cdef Addition added
    cdef list nodes
    cdef bint late, is_plain
    cdef object has_tokens

    @cython.locals(plan=JoinPlan, specificity=Py_ssize_t)
    cdef add_terminal(self, tuple plans, dict scope, Py_ssize_t logical)
    @cython.locals(plan=JoinPlan, is_support=bint)
    cdef tuple _build(self, tuple plans, Join parent, needs, Py_ssize_t logical)
    @cython.locals(join=Join)
    cdef Join _join(self, identity, Join parent, needs, kind, bint is_support)
    cdef Join _new_join(self, Join parent, needs, kind, identity)
    cdef Join _accumulator(self, JoinPlan plan, Join parent, needs)
    cdef _rewire(self, list nodes)
    cdef bint _is_too_narrow(self, tuple choices, needs) except -1
    cdef bint _has_matches(self, Join join) except -1
    cdef _equip(self, Join join, JoinPlan plan, AlphaMemory alpha, Join last_inner, blocking)
    cdef _untrack(self, tuple parts)
    cdef _attach(self, Node node, Join parent, bint is_second)
    @cython.locals(memory=AlphaMemory, upper=Step)
    cdef AlphaMemory _alpha_memory(self, PatternPlan plan)
    @cython.locals(plan=StepPlan)
    cdef Step _last_step(self, PatternPlan pattern)
    @cython.locals(step=Step)
    cdef Step _step(self, Step parent, StepPlan plan, key, Place fact)


cdef Py_ssize_t _number(Node node) noexcept
@cython.locals(node=Node)
cdef Py_ssize_t _frontmost(list nodes, Py_ssize_t below) except -2
@cython.locals(memory=AlphaMemory)
cdef AlphaMemory _memory_with(list memories, identity)
@cython.locals(other=Step)
cdef Py_ssize_t _place_among(list siblings, StepPlan plan, Relation relation) except -1
cdef _remove_memory(AlphaMemory memory)
