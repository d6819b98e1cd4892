# As C types they are quick to make and compare, and the collector need not track them.

cdef extern from *:
    """
    #define TEXT_HASH(text) PyUnicode_Type.tp_hash(text)
    #define REAL_HASH(real) PyFloat_Type.tp_hash(real)
    #define IS_WHOLE(real) ((real) - floor(real) == 0)
    #define SAME_TEXT(a, b) (PyUnicode_Compare(a, b) == 0)
    """
    Py_hash_t text_hash "TEXT_HASH"(object text) except -1
    Py_hash_t real_hash "REAL_HASH"(object real) except -1
    bint is_whole "IS_WHOLE"(double real)
    bint same_text "SAME_TEXT"(object a, object b)


cdef class Text(str):
    pass


cdef class String(Text):
    pass


cdef class InstanceName(Text):
    pass


cdef class WholeFloat(float):
    pass
