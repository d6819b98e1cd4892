# Each class's fields are in the order of its dataclass.

cdef class Part:
    pass

cdef class Literal(Part):
    cdef readonly object value

cdef class Variable(Part):
    cdef readonly object name

cdef class Satisfies(Part):
    cdef readonly object predicate

cdef class Negated(Part):
    cdef readonly Part constraint

cdef class AllOf(Part):
    cdef readonly tuple constraints

cdef class AnyOf(Part):
    cdef readonly tuple constraints

cdef class Term(Part):
    cdef readonly tuple constraints
    cdef readonly bint multi

cdef class Slot(Part):
    cdef readonly object name
    cdef readonly tuple terms
    cdef readonly bint is_sequence

cdef class Pattern(Part):
    cdef readonly object relation
    cdef readonly tuple slots
    cdef readonly object address, position, classes

cdef class Test(Part):
    cdef readonly object predicate

cdef class Group(Part):
    cdef readonly tuple conditions

cdef class And(Group):
    pass

cdef class Or(Group):
    pass

cdef class Not(Group):
    pass

cdef class Exists(Group):
    pass

cdef class Forall(Group):
    pass

cdef class Logical(Group):
    pass

cdef class Accumulate(Group):
    cdef readonly object name, result, accumulator, operand
    cdef readonly bint needs_match

cdef class RuleDef:
    cdef readonly object name, conditions, action, salience, module, auto_focus
    cdef readonly object position, text, salience_tree, source
