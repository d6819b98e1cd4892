cdef extern from *:
    """
    static int untrack_all(PyObject *value, void *kinds) {
        if (!PyType_IS_GC(Py_TYPE(value)) || !PyObject_GC_IsTracked(value)) return 0;
        int is_wanted = PyTuple_CheckExact(value);
        for (PyTypeObject *base = Py_TYPE(value); base && !is_wanted; base = base->tp_base)
            for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE((PyObject *) kinds); i++)
                is_wanted |= (PyObject *) base == PyTuple_GET_ITEM((PyObject *) kinds, i);
        if (!is_wanted) return 0;
        PyObject_GC_UnTrack(value);
        return Py_TYPE(value)->tp_traverse(value, untrack_all, kinds);
    }
    """
    int untrack_all(object value, tuple kinds) noexcept
