# Each class's fields are in the order of its dataclass.

cimport cython

cdef class Node:
    pass

cdef class Constant(Node):
    cdef readonly object value

cdef class Variable(Node):
    cdef readonly object name, position

cdef class Global(Node):
    cdef readonly object name, module

cdef class Call(Node):
    cdef readonly object name
    cdef readonly tuple arguments
    cdef readonly object module, position

cdef class Fields:
    cdef readonly object slot
    cdef readonly tuple values

cdef class Assert(Node):
    cdef readonly object relation
    cdef readonly tuple fields
    cdef readonly object position

cdef class Change(Node):
    cdef readonly object name
    cdef readonly Node fact
    cdef readonly tuple fields
    cdef readonly object relation, position

cdef class SlotOf(Node):
    cdef readonly Variable fact
    cdef readonly object slot, relation, position

cdef class Bind(Node):
    cdef readonly Node target
    cdef readonly tuple values
    cdef readonly object position

cdef class If(Node):
    cdef readonly Node condition, then, otherwise
    cdef readonly object position

cdef class Switch(Node):
    cdef readonly Node subject
    cdef readonly tuple cases
    cdef readonly Node default
    cdef readonly object position

cdef class Loop(Node):
    cdef readonly object name
    cdef readonly tuple variables, sources
    cdef readonly Node body
    cdef readonly object position

cdef class Query(Loop):
    cdef readonly Node condition
    cdef readonly object module

cdef class Syntax(Node):
    cdef readonly object name
    cdef readonly tuple parts
    cdef readonly object text, detail, position

@cython.locals(each=Fields)
cdef tuple _values(tuple fields)
cpdef list walk(object node)
cdef _push(list pending, tuple nodes)
@cython.locals(hidden=tuple)
cpdef list free_variables(object node)
