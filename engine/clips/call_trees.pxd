from ..model.expressions cimport Call


cpdef call(builder, Call node)
cpdef with_engine(builder, function, arguments)
cdef _builtin(builder, name)
cdef _checked(builder, builtin, index, node)
cdef bint _is_expansion(node) except -1
cdef bint _has_expansion(nodes) except -1
