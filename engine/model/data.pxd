cdef extern from *:
    """
    static int untrack_all(PyObject *value, void *kinds) {
        if (!PyObject_GC_IsTracked(value)) return 0;
        int is_wanted = PyTuple_CheckExact(value);
        for (Py_ssize_t i = 0; !is_wanted && i < PyTuple_GET_SIZE((PyObject *) kinds); i++)
            is_wanted = PyObject_TypeCheck(value, (PyTypeObject *) PyTuple_GET_ITEM((PyObject *) kinds, i));
        if (!is_wanted) return 0;
        PyObject_GC_UnTrack(value);
        return Py_TYPE(value)->tp_traverse(value, untrack_all, kinds);
    }
    """
    int untrack_all(object value, tuple kinds) noexcept
