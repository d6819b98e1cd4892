from ..model.expressions cimport Assert, Change


cpdef assertion(builder, Assert node, is_wanted)
cdef _slot(builder, template, slot, nodes)
cpdef change(builder, Change node, is_wanted)
