cdef class Namespace:
    cdef public dict constructs, modules
    cdef public set called, redefined, _names
    cdef public object python_functions
    cdef public bint sequence_operators
    cdef dict __dict__  # for the rest: an engine's has a property for its current module

    cdef _find(self, kind, name, module, set seen)
